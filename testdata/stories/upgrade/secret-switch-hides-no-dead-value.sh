# A switch in an encrypted file turns on the feature whose value moves. With the key, hull finds that value.
# With stand-ins the feature looks off, so hull says that it could not check the value, and does not pass it.
for version in 1 2; do
  chart v$version/app $version.0.0
  echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: app}, data: {b: '{{ if eq .Values.mode \"s3\" }}{{ .Values.bucket$version }}{{ end }}'}}" >v$version/app/templates/all.yaml
  package p$version/own $version.0.0
  mkdir p$version/own/profiles
  echo "{mode: disk, bucket$version: none}" >p$version/own/values.yaml
  printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\ndata:\n  $switch: ${values.mode}\n  $cases:\n    s3: {b: "${values.bucket%s}"}\n  $default: {b: none}\n' $version >p$version/own/templates/all.yaml
  echo 'mode: s3' >p$version/own/profiles/prod.yaml; encrypt p$version/own/profiles/prod.yaml
done
echo 'mode: s3' >secrets.yaml; encrypt secrets.yaml
stack() { echo "releases: [{name: app, namespace: $NS, chart: ./$1/app, secrets: [secrets.yaml], values: [{bucket1: mine}]}]" >helmfile.yaml; }
stack v1; setup hull stack apply
stack v2
status_is 2 hull stack plan --fail-if dead-value || wrong "the dead value is not found"
status_is 1 hull stack plan --untrusted --fail-if dead-value || wrong "a plan with stand-ins passes"
setup hull install own p1/own --profile prod --set bucket1=mine
status_is 2 hull plan own p2/own --fail-if dead-value || wrong "an encrypted profile hides the dead value"
