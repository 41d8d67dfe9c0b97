# A StatefulSet moves and gets another selector. That is a replacement, which needs --force-replace, and its PVCs stay.
. "$CASES/handover.bash"
database() {
  workload StatefulSet db db:1 'persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}' | sed "s/app: \"db\"/app: $1/"
  echo '  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]'
}
database old >old/templates/db.yaml
releases old; setup hull stack apply; setup await 20 kubectl get pvc/data-db-0; remember statefulset/db pvc/data-db-0
database new >new/templates/db.yaml; releases 'old, installed: false' new
hull stack plan >plan 2>&1
grep -q '! replace .*StatefulSet/db' plan && grep -q -e --force-replace plan || wrong "$(cat plan)"
! hull stack apply && ! installed new || wrong "it is replaced unasked"
owns old statefulset/db
hull stack plan --force-replace | grep -q '! replace .*StatefulSet/db' || wrong "the plan shows no replacement"
hull stack apply --force-replace || wrong "the replacement is refused"
is statefulset/db .spec.selector.matchLabels.app new || wrong "it is not replaced"
is pvc/data-db-0 .metadata.uid "${UIDS[pvc/data-db-0]}" && is pvc/data-db-0 .metadata.deletionTimestamp '' || wrong "the PVC is lost"
settled
