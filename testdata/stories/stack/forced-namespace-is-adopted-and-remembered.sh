# helmfile installed a chart with forceNamespace. hull adopts it in place, and the record alone keeps the objects there.
namespace "$NS-far"
chart app; workload Deployment web web:1 >app/templates/web.yaml
echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: own, namespace: $NS}}" >app/templates/own.yaml
printf 'apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: %s, annotations: {sum: {{ sha256sum .Values.password }}}}\n' "$NS" >app/templates/role.yaml
later kubectl delete clusterrole "$NS"
echo "releases: [{name: web, chart: ./app, namespace: $NS, forceNamespace: $NS-far, values: [s.yaml], wait: false}]" >helmfile.yaml
echo 'password: k7Qx2mVb9TzL' >s.yaml
setup helmfile -q sync
uids() { kubectl get -n "$NS-far" deployment/web "clusterrole/$NS" -o jsonpath='{..uid}'; kubectl get configmap/own -o jsonpath='{..uid}'; }
before=$(uids)

hull stack drift --detailed-exitcode || wrong "what helmfile installed has drifted"
hull stack apply --adopt || wrong "the adoption fails"
hull stack plan --detailed-exitcode || wrong "a plan after the adoption is not empty"
encrypt s.yaml; setup hull stack apply
hull stack plan --untrusted --detailed-exitcode || wrong "an untrusted plan is not empty"
hull drift web ./app --detailed-exitcode || wrong "hull drift forgets the namespace"
workload Deployment web web:2 >app/templates/web.yaml
hull upgrade web ./app --no-wait || wrong "hull upgrade fails"
is deployment/web '..image' web:2 -n "$NS-far" || wrong "hull upgrade forgets the namespace"
hull rollback web --no-wait && is deployment/web '..image' web:1 -n "$NS-far" || wrong "the rollback fails"
[ "$(uids)" = "$before" ] || wrong "an object was replaced"
kubectl get deployment/web && wrong "there is a second copy"

# What a post-renderer adds stays in the release's namespace, as under helmfile.
printf '#!/bin/sh\ncat; printf -- "---\\n{apiVersion: v1, kind: ConfigMap, metadata: {name: added}}\\n"\n' >add; chmod +x add
sed -i 's|wait: false|&, postRenderer: ./add|' helmfile.yaml
hull stack apply && kubectl get configmap/added || wrong "the added object is not in the release's namespace"
[ "$(uids)" = "$before" ] || wrong "the post-renderer has moved an object"
