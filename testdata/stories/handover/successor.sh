# A release is replaced by its successor, in another namespace and a later file. What that does not render is deleted.
# The delete hook of the old release does not run, since the application lives on.
. "$CASES/handover.bash"
namespace "$NS-next"
service door >old/templates/door.yaml
workload Deployment app app:1 | sed "s/name: \"app\"}/name: app, namespace: $NS}/" >old/templates/app.yaml
job wipe 'helm.sh/hook: pre-delete' 'backoffLimit: 0' broken >old/templates/wipe.yaml
releases old; setup hull stack apply; remember service/door deployment/app
cp old/templates/{door,app}.yaml new/templates
releases 'old, installed: false'; mv helmfile.yaml first.yaml
releases "new, namespace: $NS-next"; mv helmfile.yaml second.yaml
echo 'helmfiles: [first.yaml, second.yaml]' >helmfile.yaml
hull stack plan | grep -q '1 to add, 2 to change, 1 to destroy' || wrong "$(hull stack plan)"
hull stack apply || wrong "the successor is refused"
owns new service/door -n "$NS-next"; owns new deployment/app -n "$NS-next"
! installed old && ! kubectl get configmap/old || wrong "the old release is still there"
settled
