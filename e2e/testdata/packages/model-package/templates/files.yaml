$if: ${values.files}
apiVersion: v1
kind: PersistentVolume
metadata: {name: "${release.namespace}"}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], storageClassName: "${release.namespace}", hostPath: {path: /srv/files}}
---
$if: ${values.files}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: files}
spec: {accessModes: [ReadWriteMany], storageClassName: "${release.namespace}", resources: {requests: {storage: 1Gi}}}
