# Argo CD runs an application that Helm once installed. Uninstalling the old release clears up after Helm, and harms nothing.
chart web
workload Deployment web web:1 >web/templates/web.yaml
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: retired}}' >web/templates/retired.yaml
job wipe '"helm.sh/hook": pre-delete' >web/templates/wipe.yaml
echo '{apiVersion: v1, kind: Secret, metadata: {name: login, annotations: {helm.sh/hook: pre-install}}}' >web/templates/login.yaml
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: unchanged}}' >web/templates/unchanged.yaml
setup helm install web ./web
# No sync has changed this one, so only the Flux Kustomization's inventory tells of it.
kind kustomize.toolkit.fluxcd.io Kustomization
setup kubectl create -f - <<Y
{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: apps},
 status: {inventory: {entries: [{id: ${NS}_unchanged__ConfigMap, v: v1}]}}}
Y
workload Deployment web web:2 | argo_sync shop apps/Deployment web
version=$(kubectl get deployment/web -o 'jsonpath={.metadata.annotations}')

! hull adopt web 2>log && grep -q take-ownership log || wrong "adopt does not ask for --take-ownership: $(cat log)"
! hull upgrade web ./web 2>&1 | grep "use helm" || wrong "the hint sends the user to Helm"
hull uninstall web >said 2>&1 || wrong "the uninstall fails: $(cat said)"
grep -q 'Deployment/web: the Argo CD Application shop has since applied' said || wrong "it does not say what stays: $(cat said)"
is deployment/web .metadata.annotations "$version" || wrong "Argo CD's Deployment is gone or changed"
! kubectl get job/wipe || wrong "a hook ran"
! kubectl get configmap/retired || wrong "what only Helm had is still there"
kubectl get configmap/unchanged || wrong "what an inventory lists is gone"
[ "$(kubectl get secrets -o name)" = secret/login ] || wrong "a record is still there, or the hook's password is gone"
