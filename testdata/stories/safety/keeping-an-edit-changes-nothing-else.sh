# Beside the edit that is to be kept there is one that no value can set, and one that is ignored. The offered upgrade leaves both.
# For a package that has other changes too, no upgrade is offered.
chart app; echo 'replicas: 1' >app/values.yaml
workload Deployment app app:1 'replicas: {{ .Values.replicas }}' >app/templates/app.yaml
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: conf}, data: {fixed: a, ignored: a}}' >app/templates/conf.yaml
setup hull install app ./app
setup kubectl scale deployment/app --replicas=3
setup kubectl patch configmap/conf -p '{"data": {"fixed": "b", "ignored": "b"}}'
setup hull drift app ./app -o values --ignore data.ignored >keep.yaml
setup bash -c "$(sed -n 's/^# \(hull upgrade .*\)THIS_FILE/\1keep.yaml/p' keep.yaml)"
hull get values app | grep -q 'replicas: 3' || wrong "the edit is not on record"
is configmap/conf '.data.*' 'b b' || wrong "the upgrade has undone other edits"
sed -i s/app:1/app:2/ app/templates/app.yaml
! hull drift app ./app -o values | grep 'hull upgrade' || wrong "the offered upgrade would roll a new image out"

# Helm has no way to leave an edit alone, so there the same offers no upgrade.
setup hull uninstall app
setup helm install app ./app --server-side=false
setup kubectl scale deployment/app --replicas=3
hull drift app ./app -o values | grep -q '^# helm upgrade' || wrong "no upgrade is offered for the one edit"
setup kubectl patch configmap/conf -p '{"data": {"fixed": "b"}}'
! hull drift app ./app -o values | grep 'helm upgrade' || wrong "Helm's upgrade would undo the other edit"
