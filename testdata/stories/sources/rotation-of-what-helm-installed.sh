# Helm installed a password, which now comes from an environment's encrypted file and has changed.
# No report shows the old one or the new, be it inside a longer text or in base64.
chart app
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {url: "{{ .Values.url }}", blob: "{{ print "x" .Values.url | b64enc }}"}\n' >app/templates/all.yaml
setup helm install app ./app --set url=db/plum-orchard-7
echo 'phrase: pear-orchard-8' >secrets.yaml
encrypt secrets.yaml
printf 'environments: {default: {secrets: [secrets.yaml]}}\n---\nreleases: [{name: app, chart: ./app, set: [{name: url, value: "db/{{ .Values.phrase }}"}]}]\n' >helmfile.yaml.gotmpl
{
  hull stack drift -o json && hull stack plan -o markdown && hull stack apply --adopt || wrong "a command fails"
  setup kubectl patch configmap/app -p '{"data": {"url": "db/fig-orchard-9", "blob": "none"}}'
  hull drift --all && hull drift ./app -o values && hull drift ./app -o patch && hull plan ./app
} >shown 2>&1 || wrong "a command fails: $(cat shown)"
grep -q data.blob shown || wrong "nothing is reported: $(cat shown)"
! grep -E "orchard|$(printf xdb/plum- | base64)|$(printf xdb/pear- | base64)" shown || wrong "a report has a secret"
