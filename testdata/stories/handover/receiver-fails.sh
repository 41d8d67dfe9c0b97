# The receiver fails and is undone, after the giver has run. The giver keeps the objects, and what the workload among them may need.
. "$CASES/handover.bash"
service door >old/templates/door.yaml; workload Deployment app app:1 >old/templates/app.yaml
releases old 'new, needs: [old]'; setup hull stack apply; remember service/door deployment/app configmap/old
mv old/templates/{door,app}.yaml new/templates; service other >old/templates/all.yaml; failing new
for _ in 1 2; do
  ! hull stack apply || setup false the hook fails
  owns old service/door; owns old deployment/app
  kubectl get configmap/old || wrong "the Deployment has lost its ConfigMap"
  hull drift --all --detailed-exitcode || wrong "a release has drifted"
done
rm new/templates/check.yaml
hull stack apply || wrong "the move is not finished"
owns new service/door; owns new deployment/app
! kubectl get configmap/old || wrong "the ConfigMap is never pruned"
settled
