# A saved plan may use a kind that it brings, but is stale if one has gone. Its hooks see their release, and print no secret.
settings first; settings second
group=$NS.example
crd_of "$group" Widget >first/templates/crd.yaml
later "kubectl delete crd widgets.$group --wait=false"
echo "{apiVersion: $group/v1, kind: Widget, metadata: {name: one}}" >second/templates/widget.yaml
echo 'pin: quince-meadow-9' >secrets.yaml; encrypt secrets.yaml
cat >helmfile.yaml <<'Y'
releases:
  - {name: first, chart: ./first, secrets: [secrets.yaml]}
  - name: second
    chart: ./second
    needs: [first]
    values: [{tag: v7}]
    hooks: [{events: [postsync], showlogs: true, command: sh, args: [-c, 'echo "to {{ (first .Release.Values).tag }}"; kubectl get cm/first -o yaml']}]
Y
setup hull stack plan --out stack.plan >/dev/null
hull stack apply --plan stack.plan >log 2>&1 || wrong "the plan is not applied: $(cat log)"
grep -q 'to v7' log && grep -q pin log && ! grep -q quince log || wrong "the hook has printed: $(cat log)"

setup hull stack destroy --yes
rm first/templates/crd.yaml
setup hull stack plan --out stack.plan >/dev/null
setup kubectl delete crd "widgets.$group"
setup await 20 sh -c "! kubectl get --raw /apis/$group/v1"
status_is 1 hull stack apply --plan stack.plan && ! kubectl get configmap/first || wrong "a part of a stale plan was applied"

# The file's own chart is among what a hook sees.
echo "{chart: ./first, releases: [{name: third, chart: ./second, hooks: [{events: [presync], showlogs: true, command: echo, args: ['of {{ .Chart }}']}]}]}" >helmfile.yaml
setup hull stack plan --out stack.plan >/dev/null
hull stack apply --plan stack.plan >log 2>&1 && grep -q 'of ./first' log || wrong "the hook has printed: $(cat log)"
