apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data: {MODE: "{{ .Values.mode }}", OTHER: "{{ .Values.other }}"}
---
apiVersion: v1
kind: Secret
metadata: {name: "{{ .Release.Name }}"}
stringData: {PASSWORD: "{{ .Values.password }}"}
{{- range .Values.workloads }}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ $.Release.Name }}-{{ . }}"}
spec:
  selector: {matchLabels: {app: "{{ $.Release.Name }}-{{ . }}"}}
  template:
    metadata: {labels: {app: "{{ $.Release.Name }}-{{ . }}"}}
    spec:
      terminationGracePeriodSeconds: 1
      volumes: [{name: settings, configMap: {name: "{{ $.Release.Name }}"}}]
      containers:
        - name: main
          image: "{{ $.Values.image }}"
          command: [sleep, "9999"]
          {{- if eq . "env" }}
          env: [{name: MODE, valueFrom: {configMapKeyRef: {name: "{{ $.Release.Name }}", key: MODE}}}]
          {{- else if eq . "from" }}
          envFrom: [{configMapRef: {name: "{{ $.Release.Name }}"}}]
          {{- else if eq . "secret" }}
          envFrom: [{secretRef: {name: "{{ $.Release.Name }}"}}]
          {{- else if eq . "file" }}
          volumeMounts: [{name: settings, mountPath: /mode, subPath: MODE}]
          {{- else if eq . "folder" }}
          volumeMounts: [{name: settings, mountPath: /settings}]
          {{- end }}
{{- end }}
