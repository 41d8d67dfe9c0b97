# Flux has taken the Deployment of a hull release over. drift says so once, and still judges the ConfigMap.
# Nothing writes from the record, until the user takes the Deployment back.
chart web
workload Deployment web web:1 >web/templates/web.yaml
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: conf}, data: {a: b}}' >web/templates/conf.yaml
image='.spec.template.spec.containers[0].image'
setup hull install web ./web
setup hull upgrade web ./web --new-revision
workload Deployment web web:2 'minReadySeconds: 1' | flux_sync apps

hull drift web --detailed-exitcode >said || wrong "Flux's deploy closes the gate: $(cat said)"
[ "$(grep -c 'the Flux Kustomization apps has since applied 1 of' said)" = 1 ] || wrong "drift does not name the tool once: $(cat said)"
hull drift --all --everything -o json | jq -e '.releases | any(.managedBy == "flux") and any(.outdatedBy.tool == "flux")' ||
  wrong "--everything does not judge the Deployment as Flux's"
setup kubectl patch configmap/conf -p '{"data": {"a": "edited"}}'
status_is 2 hull drift web --detailed-exitcode || wrong "an edit of what Flux has not applied passes the gate"
! hull drift web -o html | grep 'hull reconcile' || wrong "the page offers a line that would be refused"

echo 'releases: [{name: web, chart: ./web}]' >helmfile.yaml
for command in 'reconcile web' 'reconcile web --only ConfigMap/conf' 'upgrade web ./web' 'plan web ./web' 'rollback web 1' \
  'stack apply' 'drift web ./web -o values'; do
  ! hull $command 2>log && grep -q 'is outdated' log || wrong "hull $command is not refused: $(cat log)"
done
hull reconcile --all 2>log && grep -q 'skipped web' log || wrong "reconcile --all does not pass the release over"
is deployment/web "$image" web:2 && is configmap/conf .data.a edited || wrong "something was written from the record"

hull status web 2>&1 | grep -q outdated || wrong "status does not say so"
hull plan web ./web --take-ownership | grep -q spec.minReadySeconds || wrong "the plan hides a field that would be removed"
hull rollback web 1 --take-ownership || wrong "--take-ownership is refused"
is deployment/web "$image" web:1 && is deployment/web .spec.minReadySeconds '' || wrong "Flux's fields have stayed"
hull drift web -o json | jq -e '.releases[0].outdatedBy == null' && hull drift web --detailed-exitcode || wrong "the record is still outdated"
