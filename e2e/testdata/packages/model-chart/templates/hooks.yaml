apiVersion: v1
kind: Secret
metadata: {name: login, annotations: {helm.sh/hook: pre-install}}
stringData: {password: "{{ randAlphaNum 16 }}"}
---
apiVersion: v1
kind: Pod
metadata: {name: migrate, annotations: {helm.sh/hook: "pre-install,pre-upgrade"}}
spec: {restartPolicy: Never, containers: [{name: main, image: "{{ .Values.pre }}"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: smoke, annotations: {helm.sh/hook: "post-install,post-upgrade"}}
spec: {restartPolicy: Never, containers: [{name: main, image: "{{ .Values.post }}"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: reopen, annotations: {helm.sh/hook: "post-rollback"}}
spec: {restartPolicy: Never, containers: [{name: main, image: "tool"}]}
