apiVersion: v1
kind: Service
metadata:
  name: ${release.name}
  labels: {$include: labels}
spec:
  selector: {$include: labels}
  ports:
    - name: http
      port: ${values.port}
      targetPort: http
