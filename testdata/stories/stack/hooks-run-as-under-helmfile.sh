# Two children and their parent, which has no release, log every hook. Under each command, hull's log is helmfile's.
# helmfile asks the plugin helm-diff only whether a release has changed. In its place, a script here reads that from a file.
export HELM_PLUGINS=$PWD/plugins
mkdir -p plugins/diff
printf 'name: diff\nversion: 3.99.0\nplatformCommand: [{command: "$HELM_PLUGIN_DIR/diff"}]\n' >plugins/diff/plugin.yaml
printf '#!/bin/sh\ncase "$*" in *--detailed-exitcode*) ! grep -qw "$3" %s/changed || exit 2;; esac\n' "$PWD" >plugins/diff/diff
chmod +x plugins/diff/diff
namespace "$NS-theirs"
settings app

# hooks WHO: one hook for all events. It fails if the file "fails" has WHO and the event.
hooks() {
  local line="$1 {{ .Event.Name }} {{ .HelmfileCommand }} {{ if .Event.Error }}after-failure{{ end }}"
  echo "[{events: [prepare, preapply, presync, preuninstall, postuninstall, postsync, cleanup], command: sh,
    args: [-c, 'echo $line >>\$LOG; ! grep -qx \"$1 {{ .Event.Name }}\" fails']}]"
}
# stack WEB_FIELDS DB_FIELDS
stack() {
  cat >first.yaml <<Y
hooks: $(hooks first)
releases:
  - {name: web, chart: ./app, needs: [db], hooks: $(hooks '{{ .Release.Name }}'), $1}
  - {name: db, chart: ./app, hooks: $(hooks '{{ .Release.Name }}'), $2}
Y
  printf 'hooks: %s\nreleases: [{name: queue, chart: ./app, hooks: %s}]\n' "$(hooks second)" "$(hooks queue)" >second.yaml
  printf 'hooks: %s\nhelmfiles: [first.yaml, second.yaml]\n' "$(hooks root)" >helmfile.yaml
}
# both THEIRS OURS [flags]: runs helmfile's command and hull's, and compares their logs, and whether they failed.
both() {
  : >theirs.log; : >ours.log
  LOG=theirs.log helmfile -q -n "$NS-theirs" $1 "${@:3}" >said 2>&1 || echo failed >>theirs.log
  LOG=ours.log hull stack $2 "${@:3}" >>said 2>&1 || echo failed >>ours.log
  grep -q 'first prepare' theirs.log || setup false helmfile "$1": "$(cat said)"
  diff theirs.log ours.log || wrong "the hooks of $2 ${*:3} differ from helmfile's: $(cat said)"
}
one=(--concurrency 1)
touch fails
stack '' ''
echo web db queue >changed
both list list
both 'template --concurrency 1' template
both 'diff --concurrency 1' plan
both apply apply "${one[@]}"
: >changed
both 'diff --concurrency 1' drift
both apply apply "${one[@]}"
both sync sync "${one[@]}"
both sync sync "${one[@]}" -l name=queue

stack 'values: [{size: large}]' ''
echo web >changed
both apply apply "${one[@]}"
: >changed
stack 'installed: false' ''
both apply apply "${one[@]}"
both apply apply "${one[@]}"
both sync sync "${one[@]}"

stack '' ''
for failure in 'first prepare' 'db prepare' 'web presync' 'web postsync' 'web cleanup' 'first cleanup' 'second prepare'; do
  echo "$failure" >fails
  both sync sync "${one[@]}"
done
stack 'installed: false' 'installed: false'
for failure in 'web preuninstall' 'web postsync'; do
  echo "$failure" >fails
  both sync sync "${one[@]}" -l name=web
done
: >fails
both destroy 'destroy --yes' "${one[@]}"
