# A pipeline applies one release at a time, in either order.
. "$CASES/handover.bash"
service door >old/templates/door.yaml; service spare >old/templates/spare.yaml
releases old new; setup hull stack apply; remember service/door
mv old/templates/door.yaml new/templates; rm old/templates/spare.yaml
hull stack plan -l name=old | grep -q 'it stays until the release new is applied' || wrong "$(hull stack plan -l name=old)"
hull stack apply -l name=old || wrong "the giver is refused"
owns old service/door
! kubectl get service/spare || wrong "what moves nowhere is not pruned"
hull stack plan -l name=old --detailed-exitcode || wrong "the giver has not settled"
hull stack apply -l name=new || wrong "the receiver is refused"
owns new service/door
hull stack apply -l name=old || wrong "the giver cannot finish"
settled

mv new/templates/door.yaml old/templates
hull stack apply -l name=old && hull stack apply -l name=new || wrong "the receiver cannot go first"
owns old service/door; settled
