# kubectl applied twelve Applications. Argo CD's stamps on them cost the watch no request, and a new verdict reaches it.
# A commit that waits for its sync raises no event.
applications
for i in $(seq 12); do printf -- '---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: app-%s}\nspec: {project: a}\n' "$i"; done |
  setup kubectl apply -f - >/dev/null
status() { setup kubectl patch application "$1" --type merge --field-manager argocd-application-controller -p "{\"status\": $2}" >/dev/null; }
stamp() { for i in $(seq 12); do status "app-$i" "{\"reconciledAt\": \"2030-01-0$1T00:00:00Z\"}"; done; }
stamp 1
kubectl create configmap settings --dry-run=client -o yaml | argo_sync app-1 /ConfigMap settings
port=$(free_port)
background hull watch --everything --listen "127.0.0.1:$port" --debug >events 2>requests
setup await 60 curl -fsS "http://127.0.0.1:$port/readyz"
sleep 2
# The server's own count would include the garbage collector's list of a new kind.
reads() { grep -c /applications requests; }
before=$(reads)
setup test "$before" -gt 0
stamp 2
sleep 1
[ "$(reads)" = "$before" ] || wrong "the stamps made the watch read the Applications $(($(reads) - before)) times"

listed='"resources": [{"version": "v1", "kind": "ConfigMap", "namespace": "'$NS'", "name": "settings", "status": "OutOfSync"}]'
status app-1 '{"sync": {"revision": "b"}, "history": [{"revision": "a"}], '"$listed}"
out_of_sync() { curl -fsS "http://127.0.0.1:$port/metrics" | grep -q 'class="out-of-sync".*app-1"} 1'; }
await 30 out_of_sync || wrong "the verdict does not reach the watch"
! grep -q ConfigMap/settings events || wrong "a commit raises an event: $(cat events)"
status app-1 '{"sync": {"revision": "a"}}'
await 30 grep -q ConfigMap/settings events || wrong "a likely edit raises no event: $(cat events)"
setup kubectl patch application app-2 --type merge -p '{"spec": {"project": "b"}}'
await 30 grep -q 'Application/app-2 spec.project' events || wrong "an edit of an Application raises no event: $(cat events)"
