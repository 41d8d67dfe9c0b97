# A Service moves back and forth with no takeOwnership, whichever release runs first. Each move costs the giver one revision.
. "$CASES/handover.bash"
service door >old/templates/door.yaml
releases old new; setup hull stack apply; remember service/door
from=old to=new
for needs in "|" ", needs: [new]|" ", needs: [new]|" "|, needs: [old]"; do
  releases "old${needs%|*}" "new${needs#*|}"
  mv $from/templates/door.yaml $to/templates
  hull stack plan >plan || wrong "the plan fails"
  grep -q "it moves to the release $to" plan && grep -q "it moves here from the release $from" plan || wrong "no move in $(cat plan)"
  grep -q '0 to add, 1 to change, 0 to destroy' plan || wrong "$(cat plan)"
  hull stack apply || wrong "the move is refused"
  owns $to service/door
  ! on_record $from service/door || wrong "$from still has the Service on record"
  settled
  read -r from to <<<"$to $from"
done
[ "$(hull history old -o json | jq length)" = 5 ] || wrong "$(hull history old)"
