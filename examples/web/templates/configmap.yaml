apiVersion: v1
kind: ConfigMap
metadata:
  name: ${release.name}
  labels: {$include: labels}
data:
  index.html: ${values.greeting}
