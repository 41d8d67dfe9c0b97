# helmfile installed the releases, in two contexts. A reader sees the health of each, with no chart at hand.
settings app
namespace "$NS-far"
reader
context far "$NS-far"
KUBECONFIG=reader.kubeconfig context far "$NS-far"
cat >helmfile.yaml <<Y
hooks: [{events: [prepare, cleanup], command: sh, args: [-c, 'echo {{ .Event.Name }} {{ .HelmfileCommand }} >>hooks.log']}]
releases:
  - {name: web, namespace: $NS, chart: ./app}
  - {name: db, kubeContext: far, namespace: $NS-far, chart: ./app}
  - {name: old, namespace: $NS, chart: ./app, installed: false}
Y
setup helmfile -q sync
rm hooks.log; setup helmfile -q status >/dev/null; mv hooks.log theirs.log
mv app gone
status() { hull stack status --kubeconfig reader.kubeconfig "$@" >said 2>errors; }
row() { grep -qP "$1" said || wrong "no row like $1 in: $(cat said errors)"; }

status --detailed-exitcode || wrong "a healthy stack fails the gate: $(cat said errors)"
row "^db +$NS-far +far +1 +deployed +helm +1/1"
grep -q '^old' said && wrong "a release that is not wanted is listed"
diff theirs.log hooks.log || wrong "the hooks differ from helmfile's"
status -l name=web -o json
diff said <(hull status --all -o json) || wrong "the JSON differs from that of hull status"

sed -i 1d helmfile.yaml
status --untrusted --detailed-exitcode || wrong "--untrusted fails: $(cat errors)"
setup kubectl delete configmap/web
status_is 2 status --detailed-exitcode || wrong "a missing object passes the gate"
row '^web .* 0/1 +ConfigMap/web: missing'
status || wrong "without the gate it fails"
status --detailed-exitcode -l name=db || wrong "a release that is not selected fails the gate"

mv gone app
setup hull stack apply --adopt
printf 'health: [{apiVersion: v1, kind: ConfigMap, current: "false"}]\n' >policy.yaml
status --detailed-exitcode || wrong "hull's own releases fail the gate: $(cat said errors)"
status_is 2 status --detailed-exitcode --policy policy.yaml || wrong "the policy's rule is ignored"

for uninstall in '--keep-history' ''; do
  setup hull uninstall web $uninstall
  status_is 2 status --detailed-exitcode -o json || wrong "a release that is not installed passes the gate"
  jq -e '.[0] | .status == "not-installed" and .healthy == false and .objects == []' said || wrong "$(cat said)"
done

echo "  - {name: lost, kubeContext: absent, chart: ./app}" >>helmfile.yaml
status_is 1 status --detailed-exitcode || wrong "a release that cannot be read is no error"
row '^lost .*unreadable'
row '^db .* 1/1'
grep -q 'release lost' errors || wrong "the error does not name it: $(cat errors)"
