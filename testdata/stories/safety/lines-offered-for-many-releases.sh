# Commands for many releases pass over those that reach beyond their namespace, and offer a line for each.
# Pasted into a shell that leads to no cluster, it acts on that release alone.
chart wide
echo '{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "{{ .Release.Namespace }}-{{ .Release.Name }}", labels: {a: a}}}' >wide/templates/all.yaml
later "kubectl delete clusterrole $NS-one $NS-two"
for name in one two; do setup helm install $name ./wide; setup kubectl label "clusterrole/$NS-$name" a=edited --overwrite; done

offering reconcile --all
pasting 'hull reconcile one .*'
is "clusterrole/$NS-one" .metadata.labels.a a && is "clusterrole/$NS-two" .metadata.labels.a edited || wrong "not just one is reconciled"

offering adopt --all
pasting 'hull adopt one .*'
hull upgrade one ./wide && ! hull upgrade two ./wide || wrong "not just one is adopted"
