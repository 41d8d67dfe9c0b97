# What is only in git was never deleted, and what someone else made is not Argo CD's. hull passes Argo CD's verdict on,
# which closes the gate only with --strict. An object that was synced and then deleted is missing, also with a commit waiting.
settings() { printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: %s}\ndata: {a: %s}\n' "$1" "$2" >"git/shop/$1.yaml"; }
mkdir -p git/shop
for name in changed deleted dropped theirs; do settings $name one; done
commit
setup kubectl create configmap theirs --from-literal a=other
application shop
deploy --dry-run
finds <<L
out-of-sync ConfigMap/changed
out-of-sync ConfigMap/deleted
out-of-sync ConfigMap/dropped
out-of-sync ConfigMap/theirs
unmanaged ConfigMap/theirs
L
deploy

settings changed two; settings new one; rm git/shop/dropped.yaml
commit
refresh
finds <<L
out-of-sync ConfigMap/changed
out-of-sync ConfigMap/dropped
out-of-sync ConfigMap/new
L
jq -e 'all(.releases[].outOfSync[]; .pending)' found.json >/dev/null || wrong "a commit is taken for an edit: $(cat found.json)"
hull drift --all --everything --detailed-exitcode || wrong "a commit closes the gate"
status_is 2 hull drift --all --everything --detailed-exitcode --strict || wrong "--strict does not close the gate"
hull drift --all --everything --detailed-exitcode --strict --ignore ConfigMap/changed,ConfigMap/dropped,ConfigMap/new || wrong "--ignore has no effect"

setup kubectl delete configmap/deleted
sleep 1; refresh
findings | grep -q '^missing ConfigMap/deleted$' || wrong "the deletion is not found: $(findings)"

# Making it again by hand is an edit, and no longer the object that someone else had before the first sync.
setup kubectl create configmap deleted --from-literal a=by-hand
sleep 1; refresh
findings | grep -q '^added ConfigMap/deleted data.a$' || wrong "an object that was made again by hand is not found: $(findings)"

# With a commit that does not render, Argo CD lists only what exists, and the report says so.
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {' >git/shop/broken.yaml
commit
refresh
hull drift --all --everything | grep -q 'Argo CD cannot compare it with git' || wrong "the report does not say that Argo CD cannot compare"

setup argocd app delete "$NS" --cascade=false --yes
hull drift --all --everything | grep -q 'a deleted one would not be seen' || wrong "the report does not say that the Application is gone"
