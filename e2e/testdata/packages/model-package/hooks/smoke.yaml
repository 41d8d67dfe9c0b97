$hook: [post-install, post-upgrade]
apiVersion: v1
kind: Pod
metadata: {name: smoke}
spec: {restartPolicy: Never, containers: [{name: main, image: "${values.post}"}]}
