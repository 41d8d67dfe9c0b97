$each: ${until values.apps}
$yield:
  - apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: ${release.name}-${$item}
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: ${release.name}-${$item}
    data:
      level: info
      region: north
  - apiVersion: v1
    kind: Service
    metadata:
      name: ${release.name}-${$item}
    spec:
      selector:
        app: ${release.name}-${$item}
      ports:
        - name: http
          port: 80
          targetPort: 8080
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: ${release.name}-${$item}
    spec:
      replicas: 0
      selector:
        matchLabels:
          app: ${release.name}-${$item}
      template:
        metadata:
          labels:
            app: ${release.name}-${$item}
        spec:
          serviceAccountName: ${release.name}-${$item}
          containers:
            - name: app
              image: app:${values.tag}
              ports:
                - containerPort: 8080
              envFrom:
                - configMapRef:
                    name: ${release.name}-${$item}
              resources:
                requests:
                  cpu: 100m
                  memory: 64Mi
