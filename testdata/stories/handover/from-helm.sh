# Both a giver and a predecessor are still Helm's, and run after the receiver. With --adopt their objects move, password and all.
. "$CASES/handover.bash"
settings older
service door >old/templates/door.yaml; secret db 'randAlphaNum 16' >older/templates/db.yaml
setup helm install old ./old; setup helm install older ./older
remember service/door secret/db; password=$(field secret/db .data.password)
mv old/templates/door.yaml new/templates; cp older/templates/db.yaml new/templates
releases 'old, needs: [new]' 'older, installed: false' new
hull stack plan | grep -q 'it moves here from the release older' || wrong "the plan shows no move"
! hull stack apply || wrong "Helm's releases are changed without --adopt"
! hull stack apply --adopt -l name=new || wrong "an object is taken from a release that stays Helm's"
! installed new || wrong "a refused run has written"
hull stack apply --adopt || wrong "the move is refused"
owns new service/door; owns new secret/db
is secret/db .data.password "$password" || wrong "the password has changed"
settled
