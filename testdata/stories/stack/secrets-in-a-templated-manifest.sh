# A manifest that is a template puts an environment's secret into a ConfigMap, as it is and as a hash. No report shows either.
mkdir app
cat >app/web.yaml.gotmpl <<'Y'
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  url: db://app:{{ .Values.password }}@db
  sum: {{ sha256sum .Values.password }}
  size: {{ .Values.size }}
Y
printf 'environments: {default: {secrets: [secrets.yaml], values: [{size: small}]}}\n---\nreleases: [{name: web, chart: ./app}]\n' >helmfile.yaml
set_password() { echo "password: $1" >secrets.yaml; encrypt secrets.yaml; printf '%s\n' "$1" "$(printf %s "$1" | sha256sum | cut -c-20)" >>hidden; }
quiet() { "$@" >said 2>&1; local status=$?; cat said; grep -qFf hidden said && wrong "$* shows a secret"; return $status; }
set_password k7Qx2mVb9TzL

quiet hull stack plan && grep -q 'size: small' said || wrong "the first plan fails, or hides too much"
quiet hull stack apply && is configmap/web .data.url db://app:k7Qx2mVb9TzL@db || wrong "the secret is not deployed"
quiet hull stack plan --detailed-exitcode || wrong "a second plan is not empty"
SOPS_AGE_KEY_FILE=absent quiet hull stack plan --untrusted --detailed-exitcode || wrong "a plan without the key is not empty"
SOPS_AGE_KEY_FILE=absent quiet status_is 2 hull stack plan --untrusted --detailed-exitcode --state-values-set size=large &&
  grep -q large said || wrong "a plan without the key misses an edit"
quiet status_is 1 hull stack template --untrusted || wrong "an untrusted template prints stand-ins"

set_password Zp4Wn8Rc3YhD
quiet status_is 2 hull stack plan --detailed-exitcode || wrong "a new password is no change"
quiet status_is 2 hull stack drift --detailed-exitcode -o json || wrong "a new password is not pending"
quiet hull stack apply || wrong "the second apply fails"
setup kubectl patch configmap/web -p '{"data": {"url": "edited", "sum": "edited"}}'
quiet status_is 2 hull drift web --detailed-exitcode || wrong "the record alone shows no drift"
quiet hull rollback web && is configmap/web .data.url db://app:k7Qx2mVb9TzL@db || wrong "the rollback fails"
quiet status_is 1 hull upgrade web ./app && grep -q 'only hull stack renders' said || wrong "hull upgrade does not refuse the template"

echo '{{ fail .Values.password }}' >app/bad.yaml.gotmpl
quiet status_is 1 hull stack plan && grep -q bad.yaml.gotmpl:1 said || wrong "a failed template is not named"
echo '# {{ .Values.typo }}' >app/bad.yaml.gotmpl
quiet status_is 1 hull stack plan && grep -q 'a value that is absent' said || wrong "an absent value would be deployed"
echo '# {{ readFile "../../outside" }}' >app/bad.yaml.gotmpl
quiet status_is 1 hull stack plan --untrusted && grep -q 'outside it' said || wrong "an untrusted template reads outside the checkout"
