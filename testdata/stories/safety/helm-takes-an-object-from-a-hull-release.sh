# A Helm release takes an object over, which leaves hull's marks on it. The hull release then drops it, and must not delete it.
settings old; chart new
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: traded}}' | tee old/templates/traded.yaml >new/templates/traded.yaml
setup hull install old ./old
setup helm install new ./new --take-ownership
rm old/templates/traded.yaml
setup hull upgrade old ./old
kubectl get configmap/traded || wrong "Helm's object is gone"
