{{- if .Values.files }}
apiVersion: v1
kind: PersistentVolume
metadata: {name: "{{ .Release.Namespace }}"}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], storageClassName: "{{ .Release.Namespace }}", hostPath: {path: /srv/files}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: files}
spec: {accessModes: [ReadWriteMany], storageClassName: "{{ .Release.Namespace }}", resources: {requests: {storage: 1Gi}}}
{{- end }}
