# The lines in the hints of errors are pasted into a shell that leads to no cluster. Each gets the user past its error.
settings app
setup helm install old ./app
offering status absent
pasting 'hull list .*(?= shows)'
grep -q "$NS" pasted || wrong "the list does not have the release"

offering status old --kube-token expired
! grep expired said || wrong "the token is shown"
pasting 'kubectl cluster-info .*(?=, or)'
grep -q 'is running' pasted || wrong "the cluster is not reached"

offering upgrade old ./app --set a=1
pasting 'hull adopt .*'
hull upgrade old ./app --set a=1 || wrong "the release is still Helm's"

setup helm install driven ./app
setup kubectl label configmap/driven helm.toolkit.fluxcd.io/name=driven helm.toolkit.fluxcd.io/namespace=flux-system
offering adopt driven
pasting 'hull adopt .*'
hull upgrade driven ./app --set a=1 || wrong "the release that Flux has let go of is still Helm's"

setup hull install moved ./app
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: moved}, data: {values: newer}}' | argo_sync shop /ConfigMap moved
offering reconcile moved
pasting 'hull drift .*'
grep -q 'Argo CD' pasted || wrong "the objects are not compared as Argo CD's"

setup kubectl create secret generic sh.helm.release.v1.torn.v1 --type helm.sh/release.v1 --from-literal release=torn
setup kubectl label secret/sh.helm.release.v1.torn.v1 owner=helm name=torn status=deployed version=1
offering drift torn
pasting 'kubectl get secrets .*'
[ "$(grep -c sh.helm.release pasted)" = 1 ] && grep -q torn pasted || wrong "not just the damaged record is listed: $(cat pasted)"
