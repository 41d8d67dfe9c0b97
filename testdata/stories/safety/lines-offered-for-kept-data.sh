# An uninstall offers to delete a StatefulSet's claim and the Secret that it keeps. Pasted into a shell that leads to no cluster,
# each line deletes just its object.
chart db
workload StatefulSet db db:1 'volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]' >db/templates/db.yaml
echo '{apiVersion: v1, kind: Secret, metadata: {name: db}, stringData: {password: c0rrect-h0rse-battery}}' >db/templates/secret.yaml
setup hull install db ./db --no-wait
setup await 20 kubectl get pvc/data-db-0
offering uninstall db --delete-data
pasting 'kubectl delete pvc [^()]*'
! kubectl get pvc/data-db-0 && kubectl get secret/db || wrong "the line for the claim does not delete just that"
pasting 'kubectl delete secret [^()]*'
! kubectl get secret/db || wrong "the Secret is still there"
