apiVersion: v1
kind: Service
metadata:
  name: ${release.name}
  labels: {$include: selector}
spec:
  selector: {$include: selector}
  ports:
    - name: http
      port: ${values.port}
      targetPort: http
