# A Kustomization's inventory also lists the manifests with `ssa: Ignore`: one that nobody made, and one that a person did.
# Neither is drifted or missing, and both are named. Once Flux is suspended, an absent object is missing.
kind kustomize.toolkit.fluxcd.io Kustomization v1
setup kubectl create configmap by-hand --from-literal a=b
kubectl create configmap synced --from-literal a=b --dry-run=client -o yaml |
  kubectl label --local -f - -o yaml kustomize.toolkit.fluxcd.io/name=apps "kustomize.toolkit.fluxcd.io/namespace=$NS" |
  setup kubectl apply --server-side --field-manager kustomize-controller -f -
setup kubectl patch configmap synced -p '{"data": {"a": "edited"}}'
setup kubectl apply -f - <<Y
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps}
spec: {ignore: [{paths: [/data/a]}]}
status:
  conditions: [{type: Ready, status: "True"}]
  inventory: {entries: [{id: ${NS}_synced__ConfigMap, v: v1}, {id: ${NS}_by-hand__ConfigMap, v: v1}, {id: ${NS}_unmade__ConfigMap, v: v1}]}
Y
finds <<L
accepted ConfigMap/synced data.a
out-of-sync ConfigMap/unmade
unmanaged ConfigMap/by-hand
L
hull drift --all --everything --detailed-exitcode || wrong "the gate closes"
setup kubectl patch kustomization apps --type merge -p '{"spec": {"suspend": true}}'
findings | grep -q '^missing ConfigMap/unmade' || wrong "with Flux suspended: $(findings)"
