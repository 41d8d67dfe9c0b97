# A first install failed, and Argo CD now runs its StatefulSet. Clearing the record away runs no hook of the helmfile,
# and offers no line that deletes the data in use.
chart db
claims='volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]'
workload StatefulSet db broken:1 "$claims" >db/templates/db.yaml
setup status_is 1 helm install db ./db --wait --timeout 2s
workload StatefulSet db db:1 "$claims" | argo_sync db apps/StatefulSet db
hull uninstall db --delete-data --dry-run >said 2>&1 && grep -q outdated said || wrong "the record is not outdated: $(cat said)"
! grep 'kubectl delete' said || wrong "the claim is in use"
echo 'releases: [{name: db, chart: ./db, hooks: [{events: [preuninstall], command: touch, args: [ran]}]}]' >helmfile.yaml
hull stack destroy --yes && kubectl get statefulset/db && [ ! -e ran ] || wrong "the application was harmed"
