apiVersion: v1
kind: Pod
metadata:
  name: ${release.name}-answers
spec:
  restartPolicy: Never
  containers:
    - name: get
      image: busybox:1.37
      command: [wget, -q, -O, /dev/null, "http://${release.name}:${values.port}"]
