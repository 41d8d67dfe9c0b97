{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {version: "${values.version}"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: "only-${values.version}"}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {containers: [{name: main, image: "${values.web}:${values.version}"}]}
---
$if: ${values.traded}
apiVersion: v1
kind: ConfigMap
metadata: {name: traded}
data: {holder: app}
