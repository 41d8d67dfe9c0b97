# The receiver's chart exists only once its prepare hook has run, which is after the files of a giver and of a predecessor.
. "$CASES/handover.bash"
settings older; service door >old/templates/door.yaml; service spare >old/templates/spare.yaml; service gate >older/templates/gate.yaml
releases old older; setup hull stack apply; remember service/door service/gate
mv old/templates/door.yaml older/templates/gate.yaml new/templates; rm old/templates/spare.yaml; mv new source
releases old 'older, installed: false'; mv helmfile.yaml first.yaml
releases 'new, hooks: [{events: [prepare], command: cp, args: [-rT, source, new]}]'; mv helmfile.yaml second.yaml
echo 'helmfiles: [first.yaml, second.yaml]' >helmfile.yaml
hull stack apply || wrong "the move is refused"
owns new service/door; owns new service/gate
! installed older && ! kubectl get service/spare || wrong "what moves nowhere is still there"
settled
