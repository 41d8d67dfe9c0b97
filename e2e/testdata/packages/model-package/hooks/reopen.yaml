$hook: [post-rollback]
apiVersion: v1
kind: Pod
metadata: {name: reopen}
spec: {restartPolicy: Never, containers: [{name: main, image: "tool"}]}
