# A Helm release takes an object over, which leaves hull's marks on it. The hull release may neither write it nor delete it.
settings old; chart new
for name in old new; do echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: traded}, data: {of: $name}}" >$name/templates/traded.yaml; done
setup hull install old ./old
setup helm install new ./new --take-ownership --server-side=false
hull reconcile --all; hull upgrade old ./old
is configmap/traded .data.of new || wrong "Helm's value is overwritten"
rm old/templates/traded.yaml
setup hull upgrade old ./old
kubectl get configmap/traded || wrong "Helm's object is gone"
