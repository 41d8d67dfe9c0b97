# These are conflicts, and nothing is written: the old release still renders the object, two releases want it, or its owner is not in the file.
. "$CASES/handover.bash"
settings third; service door >old/templates/door.yaml
releases old; setup hull stack apply; remember service/door
refused() { ! hull stack apply "${@:2}" 2>said && grep -q "$1" said && ! installed new || wrong "$(cat said)"; owns old service/door; }
cp old/templates/door.yaml new/templates
releases old new; refused 'belongs to the hull release old'; refused takeOwnership -l name=new
mv old/templates/door.yaml third/templates
releases old new third; refused 'both new and third render it'
releases new; refused takeOwnership
releases 'new, takeOwnership: true'
hull stack apply || wrong "takeOwnership is refused"
owns new service/door
