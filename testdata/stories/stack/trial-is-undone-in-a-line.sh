# A team tries hull on what helmfile installed, changes things, and goes back. helmfile then works, and replaces no object.
settings app
chart platform
printf 'apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: "%s"}\n' "$NS" >platform/templates/role.yaml
workload Deployment platform 'app:{{ .Values.size }}' >platform/templates/all.yaml
later kubectl delete clusterrole "$NS"
mkdir plain
stack() {
  echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}, data: {size: s$1}}" >plain/all.yaml
  echo 'helmDefaults: {wait: false}
releases:' >helmfile.yaml
  for release in "${@:2}"; do echo "- {name: ${release%:*}, namespace: $NS, chart: ./${release#*:}}"; done |
    sed "/plain/!s/}$/, values: [{size: $1}]}/" >>helmfile.yaml
}
uids() { kubectl get configmap/web configmap/new configmap/plain deployment/platform "clusterrole/$NS" -o 'jsonpath={..uid}'; }
helms() { [ "$(helm list --short | xargs)" = "$1" ] || wrong "line ${BASH_LINENO[0]}: Helm has $(helm list --short | xargs): $(cat said)"; }

stack 1 web:app platform:platform
setup helmfile -q sync
stack 2 web:app platform:platform new:app plain:plain
setup hull stack apply --adopt --name trial
stack 3 web:app platform:platform new:app plain:plain
setup hull stack apply --name trial
package own; echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: own}}' >own/templates/all.yaml
setup hull install own ./own
before=$(uids)

hull adopt --undo --all --dry-run >said 2>&1 && grep -q 'Would give web' said || wrong "the dry run: $(cat said)"
helms ''

# Helm has a record of another release named web, which comes last. So nothing is written.
kubectl get secret "sh.helm.release.v1.web.v1" -o json | jq '.metadata = {name: "sh.helm.release.v1.web.v9", labels: (.metadata.labels | .version = "9")}' | setup kubectl create -f -
status_is 1 hull adopt --undo --all >said 2>&1 || wrong "a release that cannot go back is no error"
grep -q 'give back web' said && grep -q 'no release was given back' said || wrong "$(cat said)"
helms ''
setup kubectl delete secret sh.helm.release.v1.web.v9

hull adopt --undo --all >said 2>&1 || wrong "$(cat said)"
helms 'new plain platform web'
grep -q 'skipped: release own .* hull package' said || wrong "it does not say what is left: $(cat said)"
hull adopt --undo --all -o json 2>said | jq -e '. == []' || wrong "a second run does something: $(cat said)"

stack 4 web:app platform:platform new:app plain:plain
helmfile -q sync || wrong "helmfile does not work again"
[ "$(uids)" = "$before" ] || wrong "an object was replaced"
is configmap/new .data.values '{"size":4}' && is configmap/plain .data.size s4 || wrong "helmfile's change did not arrive"
is deployment/platform ..image app:4 || wrong "helmfile's change did not arrive"
hull stack drift --detailed-exitcode || wrong "there is drift"

# A record that names an object elsewhere, which does not say that it is the release's, may be forged.
setup hull adopt platform
setup kubectl patch "clusterrole/$NS" --type json -p '[{"op": "remove", "path": "/metadata/labels"}, {"op": "remove", "path": "/metadata/annotations"}]'
hull adopt --undo --all >said 2>&1 && grep -q "run: hull adopt platform -n $NS --undo" said || wrong "$(cat said)"
helms 'new plain web'
