# A stack stops where a release or its objects would move, and offers an uninstall. Pasted into a shell that leads to no cluster,
# it removes the old copy, and the stack then makes the new one.
settings app
namespace "$NS-b"
echo 'releases: [{name: web, chart: ./app}]' >helmfile.yaml
setup hull stack apply
HELMFILE_NAMESPACE=$NS-b offering stack apply
pasting 'hull uninstall .*'
! kubectl get configmap/web || wrong "the old copy is still there"
HELMFILE_NAMESPACE=$NS-b hull stack apply && kubectl get configmap/web -n "$NS-b" || wrong "the release does not move"

mkdir base; workload Deployment base web:1 >base/web.yaml
printf 'namespace: %s-b\nresources: [web.yaml]\n' "$NS" >base/kustomization.yaml
setup hull install base ./base
echo "releases: [{name: base, chart: ./base, namespace: $NS}]" >helmfile.yaml
offering stack apply
pasting 'hull uninstall .*'
! kubectl get deployment/base -n "$NS-b" && kubectl get configmap/web -n "$NS-b" || wrong "not just the old objects are gone"
hull stack apply && kubectl get deployment/base || wrong "the objects do not move"
