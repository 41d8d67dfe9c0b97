# A private chart is fetched with the login of one object. Another gets it neither from the cache nor through this machine's login.
registry
settings web
setup hull push web "oci://$REGISTRY/team" >pushed
setup hull push web "oci://$REGISTRY/team-b"
echo ann:plum-orchard >registry.auth
setup hull login "$REGISTRY" --username ann --password plum-orchard
setup kubectl create secret docker-registry login --docker-server "$REGISTRY" --docker-username ann --docker-password plum-orchard
setup hull controller install-crd
background hull controller run --watch-namespace "$NS" --interval 1s --source-interval 1s --allow-source "oci://$REGISTRY/team" --plain-http
later "kubectl patch hullrelease/own hullrelease/layered --type=merge -p '{\"metadata\":{\"finalizers\":null}}'"
ask() { echo "{apiVersion: hull.dev/v1, kind: HullRelease, metadata: {name: $1}, spec: {$2}}" | setup kubectl apply -f -; }
says() { kubectl get "hullrelease/$1" -o 'jsonpath={.status.message}' | grep -q "$2"; }

ask own "package: 'oci://$REGISTRY/team/web', secretRef: {name: login}"
await 30 is hullrelease/own .status.phase Deployed || wrong "the login is not used"
ask stranger "package: 'oci://$REGISTRY/team/web@$(kubectl get hullrelease/own -o 'jsonpath={.status.source.digest}')'"
await 30 says stranger "credential" || wrong "an object with no login gets the chart"
ask beside "package: 'oci://$REGISTRY/team-b/web', secretRef: {name: login}"
await 30 says beside "not an allowed source" || wrong "a prefix matches a part of a step"

package layered
echo "layers: [{name: web, source: 'oci://$REGISTRY/team-b/web'}]" >>layered/hull.yaml
setup tar czf layered.tgz layered
setup hull push layered.tgz "oci://$REGISTRY/team"
ask layered "package: 'oci://$REGISTRY/team/layered', secretRef: {name: login}"
await 30 says layered "not an allowed source" || wrong "a layer is not held to the list"

touch registry.down
await 60 is hullrelease/own '.status.conditions[?(@.type=="SourceReady")].status' False || wrong "no condition tells of the outage"
setup kubectl patch configmap/own -p '{"data": {"values": "edited"}}'
await 30 is hullrelease/own '.status.conditions[?(@.type=="Drifted")].status' True || wrong "drift is not checked meanwhile"
is hullrelease/own '.status.conditions[?(@.type=="Ready")].status' True || wrong "the outage makes it not ready"
