apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec:
  limits:
    - {type: Container, defaultRequest: {cpu: 50m}}
