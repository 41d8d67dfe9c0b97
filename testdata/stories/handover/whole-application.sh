# A release is renamed. Its Namespace, its CRD and a custom resource move, and so does a workload with a random token,
# a checksum of its Secret, and an annotation that is new on every render.
. "$CASES/handover.bash"
later kubectl delete namespace "$NS-own" --wait=false; later kubectl delete crd "gates.$NS.example.com"
echo "{apiVersion: v1, kind: Namespace, metadata: {name: $NS-own}}" >old/templates/namespace.yaml
cat >old/templates/app.yaml <<Y
{{ \$password := randAlphaNum 16 }}
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gates.$NS.example.com}
spec:
  group: $NS.example.com
  scope: Namespaced
  names: {kind: Gate, plural: gates}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
---
{apiVersion: $NS.example.com/v1, kind: Gate, metadata: {name: front}, spec: {open: true}}
---
$(secret db '$password')
---
$(workload Deployment app app:1 '' 'checksum: {{ sha256sum $password }}
        roll: {{ randAlphaNum 5 | quote }}' | sed 's/image: "app:1"/&, env: [{name: TOKEN, value: "{{ randAlphaNum 20 }}"}]/')
Y
objects=("namespace/$NS-own" "crd/gates.$NS.example.com" "gates.$NS.example.com/front" secret/db deployment/app)
releases old; setup hull stack apply; remember "${objects[@]}"
values() { field secret/db .data; field deployment/app .spec.template.spec; field deployment/app .spec.template.metadata.annotations.checksum; }
before=$(values)
cp old/templates/* new/templates; releases 'old, installed: false' new
hull stack apply || wrong "the successor is refused"
for o in "${objects[@]}"; do owns new "$o"; done
[ "$(values)" = "$before" ] || wrong "$before has become $(values)"
settled
