apiVersion: v1
kind: ConfigMap
metadata:
  name: ${release.name}
data:
  level: ${values.level}
  region: ${values.region}
---
$if: ${values.extra}
apiVersion: v1
kind: ConfigMap
metadata:
  name: ${release.name}-extra
