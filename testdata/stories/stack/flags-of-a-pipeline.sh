# A pipeline's flags mean what they mean to helmfile, and one that hull lacks says what to do.
settings app
cat >helmfile.yaml <<'Y'
releases:
  - {name: db, chart: ./app}
  - {name: api, chart: ./app, needs: [db]}
  - {name: web, chart: ./app, needs: [api]}
Y
like_helmfile_template() { [ "$(helmfile -q -n "$NS" template "$@" | sorted)" = "$(hull stack -n "$NS" template "$@" | sorted)" ] || wrong "$* differs"; }
like_helmfile_template -l name=web --include-needs --concurrency 1
like_helmfile_template -l name=web --skip-needs --sequential-helmfiles --no-color
like_helmfile_template -e absent --allow-no-matching-release
hull stack list --skip-charts -l name=absent --allow-no-matching-release || wrong "list needs a match"
status_is 2 hull stack apply --detailed-exitcode --suppress-secrets --skip-diff-on-install || wrong "a change does not exit with 2"
hull stack apply --detailed-exitcode || wrong "no change does not exit with 0"
setup hull stack destroy --yes -l name=web --include-needs
kubectl get configmap/db || wrong "destroy has followed the needs to any depth"
hull stack apply --set a=b 2>&1 | grep -q 'hint: put it into the release' || wrong "--set gets no advice"
hull stack plan --certificate-identity me 2>&1 | grep -q 'hint: .*keyless' || wrong "cosign's flag gets no advice"
hull stack repos 2>&1 | grep -q 'drop it' || wrong "repos gets no advice"

workload Deployment slow broken >app/templates/slow.yaml
echo 'releases: [{name: slow, chart: ./app, wait: false, timeout: 600}]' >helmfile.yaml
status_is 1 timeout 60 hull stack sync --wait --timeout 1 || wrong "--wait and --timeout do not beat the file"

# A failed hook's reason is shown without showlogs.
echo "{hooks: [{events: [prepare], command: sh, args: [-c, 'echo the reason; exit 3']}], releases: []}" >helmfile.yaml
hull stack list 2>&1 | grep -q 'the reason' || wrong "the hook's output is lost"

# Values that all releases share are no error for plain manifests.
mkdir plain && echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}' >plain/all.yaml
echo 'releases: [{name: plain, chart: ./plain, values: [size: small]}]' >helmfile.yaml
hull stack apply 2>&1 | grep -q 'its values have no effect' && hull stack drift --detailed-exitcode || wrong "manifests with values fail"
