{{- range $i := until (int .Values.apps) }}
{{- $name := printf "%s-%d" $.Release.Name $i }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
data:
  level: info
  region: north
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
spec:
  selector:
    app: {{ $name }}
  ports:
    - name: http
      port: 80
      targetPort: 8080
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
spec:
  replicas: 0
  selector:
    matchLabels:
      app: {{ $name }}
  template:
    metadata:
      labels:
        app: {{ $name }}
    spec:
      serviceAccountName: {{ $name }}
      containers:
        - name: app
          image: app:{{ $.Values.tag }}
          ports:
            - containerPort: 8080
          envFrom:
            - configMapRef:
                name: {{ $name }}
          resources:
            requests:
              cpu: 100m
              memory: 64Mi
{{- end }}
