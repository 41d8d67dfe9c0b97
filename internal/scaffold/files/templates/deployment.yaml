apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${release.name}
  labels: {$include: selector}
spec:
  replicas: ${values.replicas}
  selector:
    matchLabels: {$include: selector}
  template:
    metadata:
      labels: {$include: selector}
    spec:
      containers:
        - name: web
          image: ${values.image.repository}:${values.image.tag | default package.appVersion}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /, port: http}
          resources: ${values.resources}
