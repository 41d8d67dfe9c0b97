# helmfile installed a kustomization with values and patches. hull renders the same objects, and adopts them in place.
namespace "$NS-far"
mkdir app; workload Deployment web web:1 >app/web.yaml
printf 'resources: [web.yaml]\nconfigMapGenerator: [{name: settings, literals: [a=b]}]\n' >app/kustomization.yaml
cat >helmfile.yaml <<Y
releases:
  - name: web
    chart: ./app
    wait: false
    values: [{namePrefix: live-, nameSuffix: -a, namespace: $NS-far, images: [{name: web, newTag: 2}], shared: true}]
    jsonPatches: [{target: {kind: Deployment}, patch: [{op: add, path: /spec/replicas, value: 2}]}]
Y
setup helmfile -q sync
uids() { kubectl get -n "$NS-far" deployments,configmaps -o jsonpath='{.items[*].metadata.uid}'; }
setup await 20 kubectl get -n "$NS-far" deployment/live-web-a
before=$(uids)
hull stack drift --detailed-exitcode || wrong "what helmfile installed has drifted"
hull stack apply --adopt && hull stack plan --detailed-exitcode || wrong "the adoption leaves something to do"
hull drift web ./app --detailed-exitcode || wrong "hull drift forgets the values"
for uid in $before; do uids | grep -q "$uid" || wrong "an object was replaced"; done
kubectl get deployments -o name | grep . && wrong "there is a second copy"
exit 0
