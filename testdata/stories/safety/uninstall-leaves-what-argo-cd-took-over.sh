# Argo CD runs an application that Helm once installed. Uninstalling the old release clears up after Helm, and harms nothing.
chart web
workload Deployment web web:1 >web/templates/web.yaml
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: retired}}' >web/templates/retired.yaml
job wipe '"helm.sh/hook": pre-delete' >web/templates/wipe.yaml
setup helm install web ./web
workload Deployment web web:2 | argo_sync shop apps/Deployment web
version=$(kubectl get deployment/web -o 'jsonpath={.metadata.annotations}')

! hull adopt web 2>log && grep -q take-ownership log || wrong "adopt does not ask for --take-ownership: $(cat log)"
hull uninstall web >said 2>&1 || wrong "the uninstall fails: $(cat said)"
grep -q 'the Argo CD Application shop has since applied' said || wrong "it does not say what stays: $(cat said)"
is deployment/web .metadata.annotations "$version" || wrong "Argo CD's Deployment is gone or changed"
! kubectl get job/wipe || wrong "a hook ran"
! kubectl get configmap/retired || wrong "what only Helm had is still there"
[ -z "$(kubectl get secrets -o name)" ] || wrong "a record is still there"
