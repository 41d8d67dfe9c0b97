apiVersion: apps/v1
kind: Deployment
metadata:
  name: ${release.name}
spec:
  replicas: ${values.replicas}
  selector:
    matchLabels: {app: "${release.name}"}
  template:
    metadata:
      labels: {app: "${release.name}"}
    spec:
      containers:
        - name: app
          image: ${values.image}
