# A PVC waits for its receiver. Helm would delete it at the giver's next upgrade, so the giver cannot go back to Helm yet.
. "$CASES/handover.bash"
pvc data >old/templates/pvc.yaml
releases 'old, wait: false' 'new, wait: false'
setup hull stack apply
mv old/templates/pvc.yaml new/templates
setup hull stack apply -l name=old
status_is 1 hull adopt --undo --all 2>log && grep -q 'still holds PersistentVolumeClaim/data' log || wrong "the undo says: $(cat log)"
[ -z "$(helm list -q)" ] || wrong "a refused undo has given Helm $(helm list -q)"
setup hull stack apply
hull adopt --undo --all || wrong "the undo is refused after the move"
