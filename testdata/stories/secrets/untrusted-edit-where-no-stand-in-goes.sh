# A field, an object and a hook are there only for the real secret. While nothing else has changed, the gate passes.
# Once a template has, hull cannot tell whether they would still be there. A change of the secret's case is a change.
chart app
only_for_prod() { printf '{{ if eq .Values.tier "prod" }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, annotations: {%s}}\n{{ end }}\n' "$@"; }
only_for_prod policy '' >app/templates/policy.yaml
only_for_prod check 'helm.sh/hook: pre-upgrade' >app/templates/hook.yaml
echo 'tier: prod' >secrets.yaml; encrypt secrets.yaml
echo 'releases: [{name: app, chart: ./app, secrets: [secrets.yaml]}]' >helmfile.yaml
plan() { SOPS_AGE_KEY_FILE=/dev/null status_is "$1" hull stack plan --untrusted --detailed-exitcode >shown 2>&1; }
setup hull stack apply
plan 0 || wrong "with no change: $(cat shown)"
for file in policy hook; do
  mv app/templates/$file.yaml .
  plan 1 && grep -q 'cannot tell' shown || wrong "without the $file: $(cat shown)"
  mv $file.yaml app/templates
done
rm app/templates/*
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {tier: "{{ .Values.tier }}"}\n' >app/templates/all.yaml
setup hull stack apply
for function in lower upper 'trunc 12' urlquery; do
  sed -i "s/.Values.tier[^}]*/.Values.tier | $function /" app/templates/all.yaml
  plan 2 || wrong "with $function: $(cat shown)"
done
