# A template that never ends is stopped by a signal, wherever it is, and the cleanup hooks still run.
settings app
loop='{{ exec "touch" (list "started") }}{{ range 1000000000000 }}{{ end }}'
# To search a list that holds another twice, sixty levels deep, is one call that takes for ever.
stuck='{{ $l := list }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}{{ exec "touch" (list "started") }}{{ set (dict) "a" $l }}'
stopped() {
  cat >helmfile.yaml <<Y
hooks:
  - {events: [prepare], command: "true", args: ['${3:-}']}
  - {events: [cleanup], command: touch, args: ['{{ "cleaned" }}']}
releases: [{name: web, chart: ./app, values: [values.yaml.gotmpl]}]
Y
  echo "$2" >values.yaml.gotmpl
  rm -f started cleaned
  # Without --foreground, timeout also signals its whole group, and that can hit the cleanup hook.
  timeout --foreground --kill-after 20 50 hull stack template 2>log &
  setup await 30 test -e started
  kill "-$1" $!
  wait $!
  [ $? = 1 ] && grep -q 'stopped by a signal' log || wrong "$*: $(cat log)"
  [ -n "${3:-}" ] && return # As in helmfile, no cleanup follows a prepare hook that has failed.
  [ -e cleaned ] || wrong "$*: the cleanup hook has not run"
}
stopped TERM "$loop"
stopped INT "{{ tpl \`$loop\` . }}"
stopped TERM "{{ define \"a\" }}$loop{{ end }}{{ include \"a\" . }}"
stopped TERM "$stuck"
stopped TERM '' "$loop"
