$hook: [pre-install, pre-upgrade]
apiVersion: v1
kind: Pod
metadata: {name: migrate}
spec: {restartPolicy: Never, containers: [{name: main, image: "${values.pre}"}]}
