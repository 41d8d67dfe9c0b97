# After a move, neither a rollback, a reconcile nor an uninstall of the old release touches the object.
. "$CASES/handover.bash"
service door >old/templates/door.yaml
releases old new; setup hull stack apply; remember service/door
mv old/templates/door.yaml new/templates; setup hull stack apply
! hull rollback old 1 2>said && grep -q 'belongs to the hull release new' said || wrong "$(cat said)"
hull reconcile old && hull uninstall old || wrong "the old release is stuck"
owns new service/door
setup kubectl patch service/door --type json -p '[{"op": "replace", "path": "/spec/ports/0/port", "value": 81}]'
status_is 2 hull drift --all --detailed-exitcode || wrong "the new release does not see its drift"
