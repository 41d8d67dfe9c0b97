# helmfile installed the stack. One reviewed plan adopts it, moves a Service, and retires a release. It is applied in a later job,
# which has no key. A presync hook there changes its own release's object, and prints a secret of the environment.
settings old; settings new; settings other
printf 'apiVersion: v1\nkind: Service\nmetadata: {name: door}\nspec: {ports: [{port: 80}]}\n' >old/templates/door.yaml
echo 'releases: [{name: old, chart: ./old}, {name: other, chart: ./other}, {name: same, chart: ./other}]' >helmfile.yaml
setup helmfile -q sync >/dev/null
uid=$(kubectl get service/door -o 'jsonpath={.metadata.uid}')

echo 'token: correct-horse-battery' >secrets.yaml; encrypt secrets.yaml
mv old/templates/door.yaml new/templates
cat >helmfile.yaml <<'Y'
environments: {default: {secrets: [secrets.yaml]}}
---
releases:
  - {name: old, chart: ./old, installed: false}
  - {name: new, chart: ./new}
  - {name: same, chart: ./other}
  - name: other
    chart: ./other
    values: [{size: large}]
    hooks:
      - {events: [presync], command: kubectl, args: [patch, configmap/other, -p, '{"data": {"values": "paused"}}']}
      - {events: [postsync], showlogs: true, command: sh, args: [-c, 'echo {{ .Values.token }} {{ .HelmfileCommand }} | tee said']}
Y
hull stack plan --out stack.plan -l name=old 2>log && wrong "a plan was saved with one side of a move"
hull stack plan --out stack.plan 2>log >/dev/null && grep -q -- '--plan stack.plan --adopt' log || wrong "the plan is not saved: $(cat log)"
rm -r "$SOPS_AGE_KEY_FILE" old new other

mkdir elsewhere
(cd elsewhere; hull stack apply --plan ../stack.plan --adopt) && wrong "hooks ran away from their file"
hull stack apply --plan stack.plan && wrong "Helm's releases were changed without --adopt"
kubectl get configmap/new && wrong "a refused plan has written"
hull stack apply --plan stack.plan --adopt >log 2>&1 || wrong "the plan is not applied: $(cat log)"
is service/door .metadata.uid "$uid" || wrong "the Service was made again"
is configmap/other .data.values '{"size":"large"}' && ! kubectl get configmap/old || wrong "the plan was applied only in part"
[ "$(cat said)" = 'correct-horse-battery sync' ] || wrong "the hook saw $(cat said)"
! grep correct-horse log || wrong "the secret is in the log"
[ -z "$(helm list -q)" ] || wrong "Helm still has $(helm list -q)"
hull drift --all --detailed-exitcode || wrong "there is drift"
