{{- define "metadata" }}
metadata:
  name: {{ .name }}
  labels:
    app.kubernetes.io/name: {{ .name }}
    app.kubernetes.io/instance: {{ .Release.Name }}
    app.kubernetes.io/version: {{ .Chart.AppVersion }}
    app.kubernetes.io/part-of: {{ .Chart.Name }}
    app.kubernetes.io/managed-by: {{ .Release.Service }}
    helm.sh/chart: {{ .Chart.Name }}-{{ .Chart.Version }}
{{- end }}
{{- range $i := until (int .Values.parts) }}
{{- $name := printf "%s-%d" $.Release.Name $i }}
{{- $metadata := include "metadata" (dict "name" $name "Release" $.Release "Chart" $.Chart) }}
---
apiVersion: v1
kind: ServiceAccount
{{- $metadata }}
---
apiVersion: v1
kind: Secret
{{- $metadata }}
data:
  password: {{ sha256sum $name | b64enc }}
---
apiVersion: v1
kind: ConfigMap
{{- $metadata }}
data:
  settings.conf: |
    {{- range until 50 }}
    setting-{{ . }} = a value of the usual length
    {{- end }}
---
apiVersion: v1
kind: Service
{{- $metadata }}
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: {{ $name }}
  ports:
    - {name: http, port: 80, targetPort: http}
    - {name: metrics, port: 9090, targetPort: metrics}
---
apiVersion: apps/v1
kind: Deployment
{{- $metadata }}
spec:
  replicas: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: {{ $name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: {{ $name }}
    spec:
      serviceAccountName: {{ $name }}
      securityContext: {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
      containers:
        - name: main
          image: app:{{ $.Chart.AppVersion }}
          args: [serve, --settings=/etc/app/settings.conf, --metrics=:9090]
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: 9090}
          env:
            {{- range until 12 }}
            - name: APP_OPTION_{{ . }}
              valueFrom:
                configMapKeyRef:
                  name: {{ $name }}
                  key: option-{{ . }}
                  optional: true
            {{- end }}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
          resources:
            requests: {cpu: 100m, memory: 64Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: settings, mountPath: /etc/app}
      volumes:
        - name: settings
          configMap: {name: {{ $name }}}
{{- end }}
{{- range $i := until (int .Values.schemas) }}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: kind{{ $i }}s.bench.example
spec:
  group: bench.example
  scope: Namespaced
  names: {plural: kind{{ $i }}s, kind: Kind{{ $i }}}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            {{- range until 4500 }}
            field{{ . }}:
              type: string
              description: Says how the operator is to treat part {{ . }} of the whole.
            {{- end }}
{{- end }}
