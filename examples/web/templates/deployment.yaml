apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${release.name}
  labels: {$include: labels}
spec:
  replicas: ${values.replicas}
  selector:
    matchLabels: {$include: labels}
  template:
    metadata:
      labels: {$include: labels}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: web
          image: ${values.image.repository}:${values.image.tag}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /, port: http}
          resources: ${values.resources}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: page, mountPath: /usr/share/nginx/html}
      volumes:
        - name: page
          configMap:
            name: ${release.name}
