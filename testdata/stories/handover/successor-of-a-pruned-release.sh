# The old release has left the file of a named stack. Its successor gets the objects, and the prune leaves them.
. "$CASES/handover.bash"
service door >old/templates/door.yaml
releases old; setup hull stack apply --name shop; remember service/door
mv old/templates/door.yaml new/templates; releases new
! hull stack apply --name other --prune --yes || wrong "another stack takes the Service"
! hull stack apply || wrong "a stack with no name takes the Service"
hull stack plan --name shop | grep -q 'it moves here from the release old' || wrong "the plan shows no move"
failing new
! hull stack apply --name shop --prune --yes || setup false the hook fails
owns old service/door
rm new/templates/check.yaml
hull stack apply --name shop --prune --yes || wrong "the successor is refused"
owns new service/door
! installed old || wrong "the old release is still there"
settled --name shop
