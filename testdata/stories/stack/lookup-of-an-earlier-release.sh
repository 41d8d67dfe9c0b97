# On an empty cluster, a chart looks up what the release before it creates. That works, as under helmfile sync.
settings db; chart web
cat >web/templates/all.yaml <<'Y'
{{- $db := lookup "v1" "ConfigMap" .Release.Namespace "db" }}
{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {seen: {{ if or $db .Values.strict }}{{ quote $db.data.values }}{{ else }}made-up{{ end }} }}
Y
# stack DB_VALUES WEB_VALUES
stack() {
  echo "releases: [{name: db, chart: ./db, values: [$1]}, {name: web, chart: ./web, needs: [db], values: [$2],
    hooks: [{events: [presync, postsync, cleanup], command: sh, args: [-c, 'echo {{ .Event.Name }} >>hooks']}]}]" >helmfile.yaml
}
stack 'size: small' 'strict: false'
status_is 1 hull stack plan --out stack.plan 2>log && grep -q 'looks up ConfigMap/db' log || wrong "a made-up value is saved: $(cat log)"
stack 'size: small' 'strict: true'
hull stack apply || wrong "the first apply fails"
is configmap/web .data.seen '{"size":"small"}' || wrong "web has not seen db"

# web has no change until db has had its own. It then gets its hooks, once.
: >hooks
stack 'size: large' 'strict: true'
setup hull stack apply
is configmap/web .data.seen '{"size":"large"}' || wrong "web has not followed db"
[ "$(xargs <hooks)" = 'presync postsync cleanup' ] || wrong "web was upgraded with the hooks: $(xargs <hooks)"
