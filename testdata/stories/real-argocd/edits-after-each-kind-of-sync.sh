# Argo CD syncs one application client-side, server-side and with Replace, each time with hooks and a skipped manifest.
# A fresh sync has no finding, nor have Restart, Sync and Refresh. Each edit is found, or else named by Argo CD's verdict.
mkdir -p git/shop
{
  for name in by-page by-kubectl restarted; do workload Deployment $name localhost/box:1 'replicas: 1'; echo ---; done
  for name in trimmed deleted; do printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {a: b, c: d}\n---\n' $name; done
  job migrate 'argocd.argoproj.io/hook: PreSync' '' localhost/box:1 | sed 's/image:/command: ["true"], &/'
  echo ---
  job smoke 'helm.sh/hook: post-install, helm.sh/hook-delete-policy: hook-succeeded' '' localhost/box:1 | sed 's/image:/command: ["true"], &/'
  cat <<Y
---
apiVersion: v1
kind: ConfigMap
metadata: {name: skipped, annotations: {argocd.argoproj.io/hook: Skip}}
---
apiVersion: v1
kind: Secret
metadata: {name: login}
stringData: {password: correct-horse}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: reader}
rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]
Y
} >git/shop/all.yaml
commit

base=$NS
for option in ServerSideApply=false ServerSideApply=true Replace=true; do
  echo "With $option"
  NS=$base-$(tr -dc a-z <<<"${option,,}")
  setup kubectl config set-context --current --namespace "$NS" >/dev/null
  application shop --sync-option "$option" --sync-option CreateNamespace=true
  deploy
  finds --strict </dev/null
  hull drift --all --everything --strict --detailed-exitcode >report || wrong "a fresh sync closes the gate: $(cat report)"
  grep -q 'a field that was removed there would not be seen' report; blind=$?
  [ $blind = "$([ $option = ServerSideApply=false ] && echo 1 || echo 0)" ] || wrong "the coverage is wrong: $(cat report)"

  setup argocd app actions run "$NS" restart --kind Deployment --resource-name restarted
  refresh
  finds </dev/null

  setup argocd app patch-resource "$NS" --kind Deployment --resource-name by-page --patch-type application/json-patch+json \
    --patch '[{"op": "replace", "path": "/spec/template/spec/containers/0/image", "value": "localhost/box:2"}]' 2>/dev/null
  setup kubectl scale deployment/by-kubectl --replicas=2 >/dev/null
  setup kubectl patch configmap/trimmed --type json -p '[{"op": "remove", "path": "/data/c"}]' >/dev/null
  setup kubectl patch secret/login -p '{"stringData": {"password": "battery-staple"}}' >/dev/null
  setup kubectl patch role/reader --type json -p '[{"op": "replace", "path": "/rules/0/verbs/0", "value": "list"}]' >/dev/null
  setup argocd app delete-resource "$NS" --kind ConfigMap --resource-name deleted 2>/dev/null
  sleep 1; refresh
  if [ $option = ServerSideApply=false ]; then
    finds <<L
differs Deployment/by-page spec.template.spec.containers[name=main].image
differs Deployment/by-kubectl spec.replicas
differs ConfigMap/trimmed data.c
differs Secret/login data.password
differs Role/reader rules.0.verbs.0
missing ConfigMap/deleted
L
    setup hull reconcile --only Deployment/by-page --only ConfigMap/trimmed --no-wait
    sleep 1; refresh
    [ "$(verdict Deployment by-page) $(verdict ConfigMap trimmed)" = "Synced Synced" ] || wrong "Argo CD does not agree with the reconcile"
  else
    finds <<L
added Deployment/by-page spec.template.spec.containers[name=main].image
added Deployment/by-kubectl spec.replicas
out-of-sync ConfigMap/trimmed
added Secret/login data.password
added Role/reader rules
missing ConfigMap/deleted
L
    setup kubectl annotate configmap/trimmed note=hello >/dev/null
    findings --ignore metadata.annotations.note | grep -q '^out-of-sync ConfigMap/trimmed' || wrong "an ignored annotation hides the verdict"
    findings --ignore spec.replicas | grep -q by-kubectl && wrong "the verdict repeats an edit that is ignored"
    setup kubectl annotate configmap/trimmed note- >/dev/null
  fi
  ! grep -qE 'battery|horse|YmF0dGVye' found.json || wrong "the report has the password"

  deploy
  finds </dev/null
  if [ $option = ServerSideApply=false ]; then # The sync has put the rule back under another field manager, and the state still counts.
    jq -e '.coverage.stateless == null' found.json >/dev/null || wrong "an object has lost its state: $(jq -c .releases found.json)"
  fi
done
