# hull has deployed a kustomization's objects in its own namespace, and the helmfile's release names another.
# The apply stops, and what it says keeps the Deployment where it runs.
namespace "$NS-base"
mkdir app; workload Deployment web web:1 >app/web.yaml
printf 'namespace: %s-base\nresources: [web.yaml]\n' "$NS" >app/kustomization.yaml
setup hull install web ./app
uid=$(kubectl get deployment/web -n "$NS-base" -o 'jsonpath={.metadata.uid}')
echo "releases: [{name: web, chart: ./app, namespace: $NS}]" >helmfile.yaml
! hull stack apply 2>log && ! kubectl get deployment/web || wrong "the Deployment has moved"
echo "releases: [{name: web, chart: ./app, namespace: $NS-base, takeOwnership: true}]" >helmfile.yaml
grep -q 'runs in namespace' log || wrong "the error does not say why: $(cat log)"
hull stack apply && bash -c "$(grep -o 'hull uninstall web.*' log)" || wrong "the advice does not work: $(cat log)"
is deployment/web .metadata.uid "$uid" -n "$NS-base" || wrong "the Deployment is gone"
