# helmfile installed a folder with a template in it. hull adopts the objects in place.
mkdir app; printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "{{ .Release.Name }}"}\ndata: {size: "{{ .Values.size }}"}\n' >app/web.yaml.gotmpl
printf 'values: [{size: small}]\n---\nreleases: [{name: web, chart: ./app, namespace: %s}]\n' "$NS" >helmfile.yaml
setup helmfile -q sync
uid=$(kubectl get configmap/web -o 'jsonpath={.metadata.uid}')
hull stack drift --detailed-exitcode || wrong "what helmfile installed has drifted"
hull stack apply --adopt && hull stack plan --detailed-exitcode || wrong "the adoption leaves something to do"
hull stack apply --state-values-set size=large && is configmap/web .data.size large || wrong "a new state value is not applied"
is configmap/web .metadata.uid "$uid" || wrong "the object was replaced"
