# An object is listed with the name of its release only if that is gone: not while its record is in another namespace or in a ConfigMap,
# not if kubectl has applied it since, and not to a user who cannot look everywhere. The watch agrees.
namespace "$NS-flux"
release() {
  chart "$1"
  printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s, annotations: {helm.sh/resource-policy: keep}}\n' "$1" >"$1/templates/all.yaml"
  setup "$2" install "$1" "./$1" >/dev/null
}
for name in lost elsewhere with-history reapplied adopted later; do release $name helm; done
HELM_DRIVER=configmap release in-a-configmap helm
release kept hull
setup hull adopt adopted
kubectl get secret sh.helm.release.v1.elsewhere.v1 -o json | jq '.metadata |= {name, labels}' | setup kubectl create -n "$NS-flux" -f -
setup kubectl delete secret -l 'owner=helm,name in (lost, elsewhere, reapplied)'
setup helm uninstall with-history --keep-history >/dev/null
setup hull uninstall kept
setup kubectl apply -f reapplied/templates/all.yaml 2>/dev/null

hull drift --all --everything -o json >found.json
left=$(jq -c '[.unmanaged[] | .name + ":" + .release]' found.json)
[ "$left" = '["kept:kept","lost:lost","with-history:with-history"]' ] || wrong "unmanaged are $left"
jq -e 'any(.releases[]; .managedBy == "kubectl")' found.json >/dev/null || wrong "what kubectl has applied since is not compared"
hull drift --all --everything | grep -q "left by the release lost in namespace $NS" || wrong "the text does not name the release"

setup kubectl create role tenant --verb=get,list --resource=configmaps,secrets
setup kubectl create serviceaccount tenant
setup kubectl create rolebinding tenant --role tenant --serviceaccount "$NS:tenant"
cp "$KUBECONFIG" tenant.kubeconfig
setup kubectl --kubeconfig tenant.kubeconfig config set-credentials tenant --token="$(kubectl create token tenant)"
setup kubectl --kubeconfig tenant.kubeconfig config set-context --current --user tenant
setup await 20 kubectl --kubeconfig tenant.kubeconfig get secrets
hull drift --all --everything --kubeconfig tenant.kubeconfig -o json >found.json
left=$(jq -c '[.unmanaged[].name]' found.json)
[ "$left" = '["kept"]' ] || wrong "a user who cannot see other namespaces is told that these are unmanaged: $left"
jq -r '.coverage.unreadable[]' found.json | grep -q 'release lost .*may no longer exist' || wrong "that user is not told what is unknown"

port=$(free_port)
background hull watch --everything --listen "127.0.0.1:$port" >events 2>&1
setup await 60 curl -fsS "http://127.0.0.1:$port/readyz"
setup kubectl delete secret -l owner=helm,name=later
await 30 grep -q 'ConfigMap/later.*left by the release later' events || wrong "the watch misses a lost record: $(cat events)"
! grep -qE 'elsewhere|adopted|in-a-configmap' events || wrong "the watch takes a release for gone: $(cat events)"
