# A watcher is given an audit log that lags behind the cluster, and is rotated meanwhile.
# It names each person once their line has come, and its page compares its two contexts.
namespace "$NS-b"
chart app; workload Deployment web '{{ .Values.image }}' 'replicas: 1' >app/templates/web.yaml
setup helm install app ./app --set image=web:1
setup helm install app ./app --set image=web:2 -n "$NS-b"
setup kubectl create rolebinding editors --clusterrole=edit --user=first-editor --user=second-editor
cluster=$(kubectl config view --minify -o 'jsonpath={.contexts[0].context.cluster}') user=$(kubectl config view --minify -o 'jsonpath={.users[0].name}')
setup kubectl config set-context east --cluster "$cluster" --user "$user" --namespace "$NS"
setup kubectl config set-context west --cluster "$cluster" --user "$user" --namespace "$NS-b"
port=$(free_port); : >audit.log
hull watch --kube-context east --kube-context west --audit-log audit.log 2>refused && wrong "one log is taken for two clusters"
grep -q CONTEXT=FILE refused || wrong "the error does not say what to type"
background hull watch --kube-context east --kube-context west --audit-log east=audit.log --listen "127.0.0.1:$port" >events
setup await 30 curl -fs "127.0.0.1:$port/readyz"
page_has() { curl -fs "127.0.0.1:$port/$1" | tr -d '\n' | grep -qE "$2"; }
await 20 page_has '' 'image of Deployment/web.*web:1.*web:2' || wrong "the page does not compare the contexts"

deliver() { grep "$NS" "$AUDIT_LOG" | grep "$1" | grep '"code":200' >>audit.log; }
setup await 20 kubectl --as first-editor set image deployment/web main=web:hotfix
await 20 grep -q 'hotfix.*by kubectl-set' events || wrong "the finding waits for its line"
setup await 20 deliver first-editor
await 20 grep -q 'hotfix.*first-editor' events || wrong "a line that comes late names nobody"
await 20 page_has "release?context=east&namespace=$NS&name=app" first-editor || wrong "the page does not name the person"

mv audit.log audit.log.1
setup kubectl --as second-editor delete deployment/web
setup await 20 deliver second-editor
await 20 grep -q 'missing.*second-editor' events || wrong "the rotated log is not followed"
