# Two releases trade objects in one commit. A field that only the giver set goes, as in any upgrade, and the plan says so.
. "$CASES/handover.bash"
service left | sed 's/name: "left"/&, labels: {was: here}/' >old/templates/a.yaml; service right >new/templates/a.yaml
releases old 'new, needs: [old]'; setup hull stack apply; remember service/left service/right
service right >old/templates/a.yaml; service left >new/templates/a.yaml
hull stack plan -o json | jq -e '.releases[1].resources[] | select(.movesFrom == "old") | .fields[0].path | test("labels")' || wrong "the plan hides the label"
hull stack apply || wrong "the swap is refused"
owns new service/left; owns old service/right
is service/left .metadata.labels.was '' || wrong "the old label stays"
settled
