# A chart draws its certificate anew with each revision. A plan without the key says so, as a trusted one does.
settings app
cat >app/templates/tls.yaml <<'Y'
apiVersion: v1
kind: Secret
metadata: {name: tls}
stringData: {crt: {{ (genCA "app" 1).Cert | quote }}, word: {{ .Values.word | quote }}}
Y
echo 'word: plum-orchard-7' >secrets.yaml; encrypt secrets.yaml
tag() { echo "releases: [{name: app, chart: ./app, secrets: [secrets.yaml], values: [{tag: $1}]}]" >helmfile.yaml; }
plan() { SOPS_AGE_KEY_FILE=/dev/null status_is "$1" hull stack plan --untrusted --fail-on 'Secret/*' >shown 2>&1; }
tag 1; setup hull stack apply
plan 0 || wrong "with no change: $(cat shown)"
tag 2
plan 2 && grep -q 'data.crt: ' shown && ! grep -q ' data.word: ' shown || wrong "with a new revision: $(cat shown)"
echo '{{ if ne .Values.word "plum-orchard-7" }}{{ fail "bad word" }}{{ end }}' >app/templates/check.yaml
plan 1 && grep -q 'are stand-ins here' shown || wrong "a refused stand-in is not explained: $(cat shown)"
hull stack plan 2>&1 | grep 'mask all the values' || wrong "the masks are not explained"
setup hull stack apply; setup kubectl patch configmap app -p '{"data": {"values": "x"}}'
hull drift app 2>&1 | grep 'mask all the values' || wrong "drift does not explain its masks"
