# A Service moves to another release of the helmfile, which even runs after the old one. It is never deleted.
settings old; settings new
echo '{apiVersion: v1, kind: Service, metadata: {name: door}, spec: {ports: [{port: 80}]}}' >old/templates/door.yaml
echo 'releases: [{name: old, chart: ./old}, {name: new, chart: ./new, takeOwnership: true, needs: [old]}]' >helmfile.yaml
setup hull stack apply
uid=$(kubectl get service/door -o 'jsonpath={.metadata.uid}')
mv old/templates/door.yaml new/templates
hull stack plan | grep -q '0 to destroy' || wrong "the plan deletes it"
hull stack apply && is service/door .metadata.uid "$uid" || wrong "the Service was made anew"
hull stack plan --detailed-exitcode || wrong "the move has not settled"
