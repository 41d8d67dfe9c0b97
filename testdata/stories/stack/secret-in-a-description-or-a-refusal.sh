# A secret stays out of a release's description, and out of the server's refusal of a label that was cut from it.
settings app
echo 'pin: Plum_orchard quince-77' >secrets.yaml; encrypt secrets.yaml
cat >helmfile.yaml.gotmpl <<'Y'
environments: {default: {secrets: [secrets.yaml]}}
---
releases: [{name: web, chart: ./app, description: "set to {{ .Values.pin }}", secrets: [secrets.yaml]}]
Y
setup hull stack apply
hull history web >said; grep -q 'set to' said && ! grep -i plum said || wrong "the history has: $(cat said)"
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: cut, labels: {a: {{ trunc 18 .Values.pin | quote }} }}}' >app/templates/cut.yaml
hull stack plan >said 2>&1; grep -q 'Invalid value' said && ! grep -i -e plum -e quinc said || wrong "the plan has: $(cat said)"
