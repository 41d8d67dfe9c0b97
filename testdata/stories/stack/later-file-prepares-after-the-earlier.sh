# One file is included twice, and its prepare hook writes the chart each time, from what the earlier one has installed.
# Each release gets the chart that its own hook wrote, and the first hook's files are gone before the second runs.
cat >make-chart <<'S'
set -e
mkdir made made/templates
printf 'apiVersion: v2\nname: made\nversion: 1.0.0\n' >made/Chart.yaml
after=$(kubectl get configmaps -o name | grep -c /first || true)
echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: $1}, data: {after: '$after'}}" >made/templates/all.yaml
S
cat >child.yaml.gotmpl <<'Y'
hooks:
  - {events: [prepare], command: sh, args: [make-chart, {{ .Values.name }}]}
  - {events: [cleanup], command: rm, args: [-r, made]}
releases: [{name: {{ .Values.name }}, chart: ./made}]
Y
echo 'helmfiles: [{path: child.yaml.gotmpl, values: [{name: first}]}, {path: child.yaml.gotmpl, values: [{name: second}]}]' >helmfile.yaml
like_helmfile
hull stack plan >plan && grep -q ConfigMap/first plan && grep -q ConfigMap/second plan || wrong "the plan is $(cat plan)"
hull stack apply || wrong "the stack is not applied"
is configmap/first .data.after 0 && is configmap/second .data.after 1 || wrong "the second hook ran before the first file was applied"
