# A stranger edits a field that also holds a secret, from the release's file or from the environment's. The plan shows the edit.
# An encrypted file that has changed is named, and a gate then exits with 1.
chart app
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {url: "https://db/?k={{ .Values.word }}", dsn: "{{ .Values.dsn }}", "on": "{{ .Values.enabled }}"}\n' >app/templates/all.yaml
printf 'word: plum-orchard-7\nenabled: true\n' >secrets.yaml; encrypt secrets.yaml
echo 'key: pear-garden-9' >state.yaml; encrypt state.yaml
echo 'dsn: host=db {{ .Values.key | upper }}' >dsn.yaml.gotmpl
printf 'environments: {default: {secrets: [state.yaml]}}\n---\nreleases: [{name: app, chart: ./app, secrets: [secrets.yaml], values: [dsn.yaml.gotmpl]}]\n' >helmfile.yaml
setup hull stack apply
plan() { SOPS_AGE_KEY_FILE=/dev/null status_is "$1" hull stack plan --untrusted --detailed-exitcode >shown 2>&1 && ! grep -i -e orchard -e garden shown; }
plan 0 && grep -q 'not compared' shown || wrong "with no change: $(cat shown)"
(cd app && status_is 0 hull stack drift -f "$PWD/../helmfile.yaml" --detailed-exitcode) || wrong "the working directory counts"
sed -i 's,//db,//evil,' app/templates/all.yaml
plan 2 && grep -q 'https://db/?k=<stand-in.*https://evil/?k=<stand-in' shown || wrong "the chart's edit: $(cat shown)"
sed -i 's,//evil,//db,' app/templates/all.yaml; sed -i s/=db/=evil/ dsn.yaml.gotmpl
plan 2 && grep -q host=evil shown || wrong "the helmfile's edit: $(cat shown)"
sed -i s/=evil/=db/ dsn.yaml.gotmpl
setup sops set secrets.yaml '["word"]' '"plum-orchard-8"'
plan 1 && grep -q 'secrets.yaml differs' shown || wrong "the new password: $(cat shown)"
! hull stack template --untrusted || wrong "stand-ins are printed as manifests"
