# A Flux HelmRelease lists the replicas and a whole ConfigMap under driftDetection.ignore, and has one rule that is broken.
# Those edits are accepted with that as their reason, in the watch too, and reconcile leaves them. The broken rule is named.
kind helm.toolkit.fluxcd.io HelmRelease v2
chart web
{ workload Deployment web web:1 'replicas: 1'; printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: scratch}\n'; } |
  sed "s|^metadata: {|&labels: {helm.toolkit.fluxcd.io/name: shop, helm.toolkit.fluxcd.io/namespace: $NS}, |" >web/templates/all.yaml
setup helm install web ./web >/dev/null
setup kubectl create -f - <<Y
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: shop}
spec:
  releaseName: web
  driftDetection:
    ignore:
      - {paths: [/spec/replicas], target: {kind: Deployment}}
      - {paths: [""], target: {name: scr.*}}
      - {paths: [/spec/template], target: {name: "("}}
Y
setup kubectl scale deployment/web --replicas=3
setup kubectl delete configmap/scratch
hull drift web --detailed-exitcode >report || wrong "what Flux ignores closes the gate: $(cat report)"
grep -q 'reason: *driftDetection.ignore of the Flux HelmRelease shop' report || wrong "no reason is given: $(cat report)"
grep -A1 'cannot evaluate' report | grep -q 'ignore\[2\]: target.name' || wrong "the broken rule is not named: $(cat report)"

setup kubectl set image deployment/web main=web:hotfix
status_is 2 hull drift web --detailed-exitcode || wrong "the broken rule accepts the image"
setup hull reconcile web --no-wait
is deployment/web ..image web:1 && is deployment/web .spec.replicas 3 || wrong "reconcile has not undone just the image"
! kubectl get configmap/scratch 2>/dev/null || wrong "reconcile has made an object that Flux ignores"

port=$(free_port)
background hull watch --listen "127.0.0.1:$port" >events 2>&1
setup await 60 curl -fsS "http://127.0.0.1:$port/readyz"
! grep -q spec.replicas events || wrong "the watch reports what Flux ignores: $(cat events)"
setup kubectl patch helmrelease shop --type json -p '[{"op": "remove", "path": "/spec/driftDetection"}]'
await 30 grep -q spec.replicas events || wrong "the watch still accepts it without the rule: $(cat events)"
