# Someone has made a workload anew, with another value in an immutable field. reconcile offers a delete, which is pasted into
# a shell that leads to no cluster. The workload can then be put back, and no claim is lost.
claims='volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]'
# remade KIND NAME SED-SCRIPT [a line of spec]
remade() {
  chart "$2"; workload "$1" "$2" web:1 "${4:-}" >"$2/templates/all.yaml"
  setup hull install "$2" "./$2" --no-wait
  setup kubectl delete "$1/$2" --cascade=foreground
  sed "$3" "$2/templates/all.yaml" | setup kubectl create -f -
  offering reconcile "$2" --no-wait
}
comes_back() {
  pasting 'kubectl delete .*'
  hull reconcile "$1" --timeout 1m && hull drift "$1" --detailed-exitcode || wrong "$1 cannot be put back after the offered delete"
}
uid() { kubectl get "$1" -o 'jsonpath={.metadata.uid}'; }
selector='s/{app: "[a-z]*"}/{app: other}/'

remade Deployment web "$selector"
comes_back web

remade StatefulSet named 's/serviceName: a/serviceName: b/' 'serviceName: a'
setup await 20 uid pod/named-0
grep -q cascade=orphan said || wrong "pods that can stay would be deleted: $(cat said)"
comes_back named

remade StatefulSet db "$selector" "$claims"
setup await 20 uid pod/db-0
claim=$(uid pvc/data-db-0)
comes_back db
[ "$(uid pvc/data-db-0)" = "$claim" ] || wrong "the claim is lost"

remade StatefulSet owner "$selector; s/^spec:/&\n  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}/" "$claims"
grep -q 'keep the value' said || wrong "the offered delete would take the claims with it: $(cat said)"
