# A move that has not happened is reverted, and then the object is dropped for good.
. "$CASES/handover.bash"
service door >old/templates/door.yaml
releases old new; setup hull stack apply; remember service/door
mv old/templates/door.yaml new/templates; setup hull stack apply -l name=old
mv new/templates/door.yaml old/templates
hull stack apply || wrong "the revert is refused"
owns old service/door; settled
mv old/templates/door.yaml new/templates; setup hull stack apply -l name=old
rm new/templates/door.yaml
hull stack apply && ! kubectl get service/door || wrong "the Service is never deleted"
settled
