# A chart carries Argo CD's and Flux's marks itself, Flux applies its Namespace too, and a person edits through Argo CD's page.
# Another release was Argo CD's once, and Helm has deployed it since. Both records are current, so the edits are undone.
chart web
later "kubectl delete namespace $NS-own --wait=false"
echo "{apiVersion: v1, kind: Namespace, metadata: {name: $NS-own}}" >web/templates/namespace.yaml
cat >web/templates/conf.yaml <<Y
apiVersion: v1
kind: ConfigMap
metadata:
  name: conf
  labels: {kustomize.toolkit.fluxcd.io/name: apps}
  annotations: {argocd.argoproj.io/tracking-id: "shop:/ConfigMap:$NS/conf"}
data: {a: b}
Y
setup helm install web ./web
flux_sync apps <web/templates/namespace.yaml
setup kubectl patch configmap/conf --field-manager argocd-server -p '{"data": {"a": "edited"}}'
hull reconcile web && is configmap/conf .data.a b || wrong "the record counts as outdated"

chart back
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: back}, data: {a: b}}' | tee back/templates/conf.yaml >manifest.yaml
setup helm install back ./back
argo_sync shop /ConfigMap back <manifest.yaml
sleep 1
setup helm upgrade back ./back
setup kubectl patch configmap/back -p '{"data": {"a": "edited"}}'
hull reconcile back && is configmap/back .data.a b || wrong "a release that moved back to Helm counts as outdated"
# Once Argo CD deploys again, what it had applied before is its own again, though that sync has left it unchanged.
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: second}}' | tee back/templates/second.yaml >manifest.yaml
setup helm upgrade back ./back
argo_sync shop /ConfigMap second <manifest.yaml
hull drift back | grep -q 'applied 2 of its objects' || wrong "only the object that the last sync changed counts"
