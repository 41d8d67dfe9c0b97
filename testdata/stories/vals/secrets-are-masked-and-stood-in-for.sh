# What vals gives reaches no report, even after a template has changed it. A plan of an untrusted checkout does without it.
chart app
cat >app/templates/all.yaml <<'Y'
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data:
  {{- range $key, $value := .Values }}
  {{ $key }}: {{ quote $value }}
  {{- end }}
  hash: {{ .Values.pin | sha1sum }}
Y
printf 'pin: ref+envsubst://$PIN\nurl: https://me:ref+file://login.txt+@north/\nplain: shown\n' >values.yaml
echo 'derived: {{ fetchSecretValue "ref+envsubst://$OTHER" | sha256sum }}' >derived.yaml.gotmpl
printf fig-harbour-3 >login.txt
cat >helmfile.yaml.gotmpl <<'Y'
releases:
  - name: web
    chart: ./app
    values: [values.yaml, derived.yaml.gotmpl]
    set: [{name: flag, value: "ref+envsubst://$FLAG"}]
    hooks: [{events: [postsync], showlogs: true, command: sh, args: [-c, 'echo the hook saw $PIN']}]
  - name: top
    chart: ./app
    values: [{pin: {{ fetchSecretValue "ref+envsubst://$TOP" | sha1sum | quote }} }]
Y
export PIN=plum-orchard-7 OTHER=quince-meadow-9 FLAG=pear-lantern-5 TOP=lime-window-4
sum() { printf %s "$2" | "$1" | cut -c1-20; }
secret="plum-orch|quince-mea|pear-lant|lime-win|fig-harb|$(sum sha1sum $PIN)|$(sum sha256sum $OTHER)|$(sum sha1sum $TOP)"
quiet() {
  hull "$@" >said 2>&1 || wrong "hull $* fails: $(cat said)"
  ! grep -E "$secret" said || wrong "hull $* shows a secret"
}
quiet stack plan
quiet stack apply
grep -q 'the hook saw' said || wrong "the hook's log is missing: $(cat said)"
is configmap/web .data.url https://me:fig-harbour-3@north/ || wrong "the secret was not deployed"
quiet history web
setup kubectl patch configmap web -p '{"data": {"pin": "a", "hash": "b", "derived": "c", "flag": "d", "url": "e", "plain": "f"}}' >/dev/null
setup kubectl patch configmap top -p '{"data": {"pin": "a", "hash": "b"}}' >/dev/null
quiet stack drift
grep -q shown said || wrong "a plain value is masked: $(cat said)"
quiet drift --all -o json
quiet stack apply
PIN=new-pin-8821 OTHER=new-other-1 FLAG=new-flag-77 TOP=new-top-31 quiet stack plan
! grep -E 'new-(pin|other|flag|top)' said || wrong "the plan shows a new secret"

# The pull request's job has neither the variables nor vals.
sed -i /hooks:/d helmfile.yaml.gotmpl
unset PIN OTHER FLAG TOP
mkdir only && ln -s "$(command -v hull)" only/hull
untrusted() {
  PATH=$PWD/only hull stack "$1" --untrusted --detailed-exitcode >said 2>&1
  [ $? = "$2" ] && grep -q "$3" said || wrong "$1 --untrusted should exit with $2 and say $3: $(cat said)"
  ! grep -E "$secret" said || wrong "$1 --untrusted shows a secret"
}
untrusted plan 0 'data.derived: depends on a secret'
! grep Unchanged said || wrong "a release is called unchanged, though its secrets were not read"
untrusted drift 0 'may give other secrets by now'
sed -i s/north/south/ values.yaml
untrusted plan 2 '@south/'
sed -i 's/south/north/; s/PIN/ANOTHER/' values.yaml
untrusted plan 2 'data.pin: <stand-in'
sed -i s/ANOTHER/PIN/ values.yaml
printf edited >login.txt
untrusted plan 1 'login.txt differs'
printf fig-harbour-3 >login.txt
echo '"ref+file://absent.yaml": {}' >>values.yaml
untrusted plan 1 'the map that a ref+ key gives'
status_is 1 hull stack apply --untrusted 2>/dev/null || wrong "an untrusted checkout is applied"
