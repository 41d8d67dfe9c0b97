# A release is renamed. Its StatefulSet moves, but its Secret is named after the release, and so would get a new password.
# That is refused however the old password came about: by lookup, under Helm, or in a hook.
. "$CASES/handover.bash"
cat >old/templates/db.yaml <<'Y'
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: "{{ .Values.db }}"}
spec:
  serviceName: db
  selector: {matchLabels: {app: db}}
  template: {metadata: {labels: {app: db}}, spec: {containers: [{name: main, image: "db:1"}]}}
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
---
{{- $old := lookup "v1" "Secret" .Release.Namespace .Release.Name }}
apiVersion: v1
kind: Secret
metadata: {name: "{{ .Release.Name }}", annotations: {{ toJson .Values.annotations }} }
data: {password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 16 | b64enc }}{{ end }} }
Y
# renamed NAME VALUES INSTALLER...
renamed() {
  local fields="chart: ./old, wait: false, values: [{db: $1, $2}]"
  echo "releases: [{name: $1, $fields}]" >helmfile.yaml
  setup "${@:3}" >/dev/null 2>&1
  echo "releases: [{name: $1, $fields, set: [{name: again, value: x}]}]" >helmfile.yaml
  [ "$1" = hook ] || setup "${@:3}" >/dev/null 2>&1
  echo "releases: [{name: $1, $fields, installed: false}, {name: $1-next, $fields}]" >helmfile.yaml
  status_is 1 hull stack apply --adopt 2>log && grep -q 'a new password could lock the data' log || wrong "$1: $(cat log)"
}
renamed lookup '' hull stack apply
renamed helm '' helmfile sync
renamed hook 'annotations: {helm.sh/hook: pre-install}' hull stack apply
