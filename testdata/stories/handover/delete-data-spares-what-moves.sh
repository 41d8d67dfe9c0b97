# --delete-data deletes the PVCs that a retired release leaves, but none that moves, and none of a StatefulSet that moves.
. "$CASES/handover.bash"
{ pvc moving; echo ---; workload StatefulSet db db:1 'volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]'; } >old/templates/data.yaml
pvc left >old/templates/left.yaml
releases 'old, wait: false'
setup hull stack apply
setup await 20 kubectl get pvc/data-db-0
remember pvc/moving pvc/data-db-0
gone() { [ -z "$(kubectl get "$1" --ignore-not-found -o name)" ] || [ -n "$(field "$1" .metadata.deletionTimestamp)" ]; }

mv old/templates/data.yaml new/templates
releases 'old, installed: false' 'new, wait: false'
setup hull stack plan --delete-data --out stack.plan
status_is 1 hull stack apply --plan stack.plan 2>log && grep -q 'made with --delete-data' log || wrong "the apply needs no flag: $(cat log)"
hull stack apply --plan stack.plan --delete-data >log || wrong "the plan is not applied"
grep -q 'moves here from the release old' log || wrong "the move is not reported: $(cat log)"
gone pvc/left || wrong "the PVC that was left behind is kept"
owns new pvc/moving
! gone pvc/moving && ! gone pvc/data-db-0 || wrong "data that has moved is deleted"

hull stack destroy --yes --delete-data || wrong "the destroy fails"
gone pvc/moving || wrong "destroy --delete-data keeps a PVC"
