# Helm installed a chart, and Argo CD has since taken it over and deployed a newer version, in each of its three ways.
# Helm's record is outdated, the objects are checked as Argo CD's, and reconcile -A does not bring the old version back.
chart git/web
workload Deployment web 'localhost/box:{{ .Values.tag }}' 'replicas: 1' >git/web/templates/web.yaml
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {tag: "{{ .Values.tag }}"}\n' >git/web/templates/settings.yaml
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: dropped}\n' >git/web/templates/dropped.yaml
echo 'tag: 1' >git/web/values.yaml
cp -R git/web old
echo 'tag: 2' >git/web/values.yaml
rm git/web/templates/dropped.yaml
commit

base=$NS
for option in ServerSideApply=false ServerSideApply=true Replace=true; do
  echo "With $option"
  NS=$base-$(tr -dc a-z <<<"${option,,}")
  setup kubectl config set-context --current --namespace "$NS" >/dev/null
  setup helm install web ./old --create-namespace >/dev/null
  application web --release-name web --sync-option "$option"
  refresh
  finds <<L
out-of-sync ConfigMap/settings
out-of-sync Deployment/web
L
  sleep 1
  deploy
  finds </dev/null
  jq -e '[.releases[] | .outdatedBy.tool // .managedBy] == ["argocd", "argocd"]' found.json >/dev/null || wrong "$(jq -c .releases found.json)"

  setup kubectl delete configmap/dropped >/dev/null
  hull reconcile -A --everything --strict --no-wait
  is deployment/web '..containers[0].image' localhost/box:2 && is configmap/settings .data.tag 2 || wrong "reconcile -A has undone the deploy"
  ! kubectl get configmap/dropped 2>/dev/null || wrong "reconcile -A has brought back what the new version dropped"

  setup kubectl set image deployment/web main=localhost/box:3 >/dev/null
  findings | grep -q 'Deployment/web spec.template.spec.containers.name=main..image' || wrong "an edit after the takeover goes unseen"
  hull reconcile --only Deployment/web --no-wait >said 2>&1
  if [ $option = ServerSideApply=false ]; then
    is deployment/web '..containers[0].image' localhost/box:2 || wrong "Argo CD's image is not put back: $(cat said)"
  else
    grep -q 'only Argo CD can put it back' said || wrong "reconcile does not say what to do: $(cat said)"
  fi
  setup helm uninstall web >/dev/null
done

# The same for a chart of Applications, which Argo CD replaces under the field manager that also writes their status.
chart git/root
cat >git/root/templates/child.yaml <<Y
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: taken-over, namespace: argocd}
spec: {project: default, destination: {name: elsewhere}, source: {repoURL: "file://$PWD/git", path: v1}}
Y
NS=$base
setup helm install root git/root -n argocd >/dev/null
later helm uninstall root -n argocd
sed -i 's/path: v1/path: v2/' git/root/templates/child.yaml
commit
sleep 1
application root --sync-option Replace=true
deploy
hull reconcile -A --no-wait
is application/taken-over .spec.source.path v2 -n argocd || wrong "reconcile -A has undone the deploy of an Application"
