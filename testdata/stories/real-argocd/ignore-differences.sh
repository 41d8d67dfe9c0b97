# Each Deployment gets one edit, and has one rule under ignoreDifferences. Argo CD is the oracle:
# hull accepts the edit if Argo CD stays Synced, and reports it otherwise. A reconcile leaves what is accepted.
image='{"spec": {"template": {"spec": {"containers": [{"name": "main", "image": "localhost/box:2"}]}}}}'
paused='{"spec": {"minReadySeconds": 9}}'
note='{"metadata": {"annotations": {"example.com/note": "edited"}}}'
no_note='{"metadata": {"annotations": {"example.com/note": null}}}'
containers=.spec.template.spec.containers
cases=$(cat <<L
pointer|$paused|"jsonPointers": ["/spec/minReadySeconds"]
parent|$image|"jsonPointers": ["/spec/template"]
prefix|$paused|"jsonPointers": ["/spec/min"]
index|$image|"jsonPointers": ["/spec/template/spec/containers/0/image"]
other-index|$image|"jsonPointers": ["/spec/template/spec/containers/1"]
escaped|$note|"jsonPointers": ["/metadata/annotations/example.com~1note"]
removed|$no_note|"jsonPointers": ["/metadata/annotations/example.com~1note"]
no-slash|$paused|"jsonPointers": ["spec.minReadySeconds"]
jq|$image|"jqPathExpressions": ["$containers[] | select(.name == \\"main\\") | .image"]
jq-last|$image|"jqPathExpressions": ["$containers[-1].image"]
jq-misses|$image|"jqPathExpressions": ["$containers[] | select(.name == \\"other\\") | .image"]
jq-one-side|$image|"jqPathExpressions": ["$containers[].image | select(endswith(\\":2\\"))"]
jq-fails|$paused|"jqPathExpressions": [".spec.absent[]"]
manager|$paused|"managedFieldsManagers": ["tuner"]
other-manager|$paused|"managedFieldsManagers": ["someone"]
any-group|$paused|"group": "*", "kind": "Deploy*", "jsonPointers": ["/spec"]
core-group|$paused|"group": "", "jsonPointers": ["/spec"]
other-namespace|$paused|"namespace": "default", "jsonPointers": ["/spec"]
L
)
mkdir -p git/shop
while IFS='|' read -r name _ rule; do
  workload Deployment "$name" localhost/box:1 'replicas: 0' |
    kubectl patch --local -f - -o yaml -p '{"metadata": {"annotations": {"example.com/note": "none"}}, "spec": {"minReadySeconds": 1}}' >"git/shop/$name.yaml"
  jq -c "{group: \"apps\", kind: \"Deployment\", name: \"$name\"} + ." <<<"{$rule}"
done <<<"$cases" | jq -s '{spec: {ignoreDifferences: .}}' >rules.json
commit
application shop
setup kubectl patch application "$NS" -n argocd --type merge --patch-file rules.json
deploy
while IFS='|' read -r name edit _; do setup kubectl patch deployment "$name" --field-manager tuner -p "$edit" >/dev/null; done <<<"$cases"
sleep 1; refresh

findings >found
while IFS='|' read -r name _; do
  case $(verdict Deployment "$name") in Synced) class=accepted ;; OutOfSync) class=differs ;; *) setup false no verdict on "$name" ;; esac
  [ "$(grep " Deployment/$name " found | cut -d' ' -f1)" = $class ] || wrong "$name should be $class: $(cat found)"
done <<<"$cases"
[ "$(grep -c ^accepted found)" = 9 ] || wrong "the cases no longer test both sides: $(cat found)"
jq -r '.releases[].unevaluated[]?' found.json >named
grep -q 'spec.minReadySeconds" is no JSON pointer' named && grep -q 'spec.absent.*fails on Deployment/jq-fails' named || wrong "not named: $(cat named)"

setup kubectl set image deployment/pointer main=localhost/box:3
setup hull reconcile --only Deployment/pointer
is deployment/pointer '..image' localhost/box:1 && is deployment/pointer .spec.minReadySeconds 9 || wrong "reconcile has not undone just the image"
