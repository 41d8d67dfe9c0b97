# An Application has synced twice, the second time with another parameter, and its last sync failed.
# hull log has all three, for the namespace that it deploys to and by its name.
applications
at() { date -u -d "$1 minutes ago" +%FT%TZ; }
setup kubectl create -f - <<Y
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec: {destination: {namespace: $NS}}
status:
  history:
    - {deployedAt: "$(at 90)", revision: old}
    - {deployedAt: "$(at 20)", revision: 0123456789abcdef0123456789abcdef01234567, source: {path: shop}, initiatedBy: {automated: true}}
    - {deployedAt: "$(at 10)", revision: main, source: {path: shop, helm: {values: "password: plum-orchard-7"}}, initiatedBy: {username: on-call}}
  operationState: {phase: Failed, message: one object is invalid, startedAt: "$(at 5)", syncResult: {revision: next}}
Y
for what in shop --all; do
  hull log $what >out || wrong "hull log $what fails"
  tr '\n' ' ' <out | grep -qE 'sync to 0123456: succeeded.*automated.*sync to main.*on-call.*source.helm.*sync to next: failed.*invalid' ||
    wrong "a sync is missing from: $(cat out)"
  ! grep -qE 'sync to old|orchard' out || wrong "too much is printed"
done
