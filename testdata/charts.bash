# What the stories about a chart's dependencies share. They source it after story.bash.

# marked DIR VERSION [DEPENDENCY...] starts a chart whose ConfigMap says NAME-VERSION. A dependency is the inside of a YAML map.
marked() {
  chart "$1" "$2"
  printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "{{ .Release.Name }}-{{ .Chart.Name }}"}\ndata: {from: %s}\n' "${1##*/}-$2" >"$1/templates/all.yaml"
  [ $# -lt 3 ] || { echo dependencies:; printf -- '- {%s}\n' "${@:3}"; } >>"$1/Chart.yaml"
}
# publish SITE NAME VERSION puts such a chart into a repository's folder.
publish() { marked "made/$2" "$3"; setup helm package "made/$2" -d "$1" >/dev/null; setup helm repo index "$1"; }
# serve SITE [CERTIFICATE KEY] serves that folder at $ADDRESS. servers/repository.py says which files steer it.
serve() {
  background python3 "$CASES/servers/repository.py" "$@" 2>/dev/null
  setup await 20 test -s "$1.port"
  ADDRESS=127.0.0.1:$(cat "$1.port")
}
# renders 'NAME-VERSION...' [flags]: hull stack template has just those marks, in the order of the alphabet. Its messages go to ./said.
renders() {
  hull stack template "${@:2}" >ours.yaml 2>said || wrong "line ${BASH_LINENO[0]}: $(cat said)"
  local got; got=$(grep -oP 'from: \K[\w.-]+' ours.yaml | sort | xargs)
  [ "$got" = "$1" ] || wrong "line ${BASH_LINENO[0]}: got $got, want $1"
}
# as_helmfile: what renders has printed last is what helmfile makes of the folder, on a machine with no settings.
as_helmfile() {
  rm -rf "$XDG_CONFIG_HOME/helm" "$XDG_CACHE_HOME/helm"
  setup helmfile -q template >theirs.yaml
  rm -rf "$XDG_CONFIG_HOME/helm" "$XDG_CACHE_HOME/helm"
  diff <(sorted <theirs.yaml) <(sorted <ours.yaml) || wrong "line ${BASH_LINENO[0]}: hull differs from helmfile"
}
# refuses REGEXP [flags]: hull stack template fails, and says so.
refuses() {
  hull stack template "${@:2}" >/dev/null 2>said && wrong "line ${BASH_LINENO[0]}: it is not refused"
  says "$1"
}
says() { grep -qP -- "$1" said || wrong "nothing like $1 in: $(cat said)"; }
