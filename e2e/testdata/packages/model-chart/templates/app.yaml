{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {version: "{{ .Values.version }}"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: "only-{{ .Values.version }}"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: "{{ .Values.web }}:{{ .Values.version }}"}]}
---
{{ if .Values.traded }}{apiVersion: v1, kind: ConfigMap, metadata: {name: traded}, data: {holder: app}}{{ end }}
