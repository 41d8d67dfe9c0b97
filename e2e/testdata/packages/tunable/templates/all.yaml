apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ .Release.Name }}}
spec:
  replicas: {{ .Values.replicas }}
  minReadySeconds: 0
  revisionHistoryLimit: 3
  selector: {matchLabels: {app: {{ .Release.Name }}}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
      annotations: {{ merge (dict "checksum" (sha256sum .Values.level)) .Values.podAnnotations | toJson }}
    spec:
      containers:
        - name: main
          image: "{{ .Values.image.name }}:{{ .Values.image.tag | default "1.0" }}"
          env: {{ toJson .Values.extraEnv }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: {{ .Release.Name }}}
data:
  settings: "level={{ .Values.level }}"
  {{- if .Values.extra }}
  extra: "yes"
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: {{ .Release.Name }}-extra}
  {{- end }}
---
apiVersion: v1
kind: Secret
metadata: {name: {{ .Release.Name }}}
data: {password: {{ b64enc .Values.password }}}
