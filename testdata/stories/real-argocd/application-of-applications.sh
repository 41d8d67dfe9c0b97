# kubectl applies a root Application, which syncs a child. Both spell out empty values, which Argo CD drops as it works.
# That is no drift, nor are Sync, Refresh and the keys that Argo CD generates. Another branch, or a paused automatic sync, is.
manifest() {
  cat <<Y
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: $1, namespace: argocd}
spec:
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: $NS}
  source: {repoURL: "file://$PWD/git", targetRevision: main, path: $2, directory: $3}
  ignoreDifferences: [{group: "", kind: Secret, jsonPointers: [/data]}]
  syncPolicy: $4
Y
}
mkdir -p git/root git/child
manifest child child '{recurse: false}' '{automated: {}}' >git/root/child.yaml
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\n' >git/child/settings.yaml
commit
setup git -C git branch experiment
manifest "$NS" root '{recurse: false, exclude: "*.md"}' '{syncOptions: []}' | setup kubectl apply -f -
later kubectl delete application "$NS" child -n argocd
deploy
setup await 60 kubectl get configmap/settings
setup argocd app wait child --operation --timeout 60 >/dev/null
setup argocd app sync child >/dev/null
setup argocd app get child --hard-refresh >/dev/null

# Argo CD itself trips over the values that it has dropped, so its verdict on the child is no part of this.
edits() { findings -n argocd | grep -vE '^(out-of-sync|unmanaged) '; }
[ -z "$(edits)" ] || wrong "nobody has edited an Application: $(edits)"

setup argocd app set "$NS" --revision experiment
setup argocd app set child --sync-policy none
setup kubectl patch secret argocd-secret -n argocd --field-manager argocd-server -p '{"stringData": {"oidc.clientSecret": "by-hand"}}'
later "kubectl patch secret argocd-secret -n argocd -p '{\"data\": {\"oidc.clientSecret\": null}}'"
diff <(edits) - <<L || wrong "other findings than these"
added Secret/argocd-secret data.oidc.clientSecret
differs Application/child spec.syncPolicy
differs Application/$NS spec.source.targetRevision
L

# The timeline has the syncs, and the edit of the Application.
hull log -n argocd >timeline || wrong "hull log fails"
grep -qE 'child +sync to [0-9a-f]{7}: succeeded +\(by Argo CD.s automated sync' timeline || wrong "a sync is missing from: $(cat timeline)"
grep -q 'spec.source.targetRevision: main → experiment' timeline || wrong "an edit is missing from: $(cat timeline)"

setup hull reconcile -n argocd --only Application/child --no-wait
is application/child .spec.syncPolicy.automated '{}' -n argocd || wrong "reconcile has not turned automatic sync back on"
