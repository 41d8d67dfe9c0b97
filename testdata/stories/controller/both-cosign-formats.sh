# Both of cosign's formats are checked, on the command line, in a stack and in the controller, and the record names the signer.
registry
export COSIGN_PASSWORD=
for owner in team other; do setup cosign generate-key-pair --output-key-prefix $owner; done
sign() { setup cosign sign -y --key "$1.key" --use-signing-config=false --tlog-upload=false --allow-http-registry "${@:3}" "$REGISTRY/team/web:$2"; }
publish() { settings web; chart web "$1"; echo "version: $1" >web/values.yaml; setup hull push web "oci://$REGISTRY/team"; }
for version in 1.0.0 1.1.0 1.2.0; do publish $version; done
sign team 1.0.0 --new-bundle-format=false
sign team 1.1.0
echo '{}' >scan.json
setup cosign attest -y --key team.key --use-signing-config=false --tlog-upload=false --allow-http-registry --predicate scan.json "$REGISTRY/team/web:1.2.0"
web=oci://$REGISTRY/team/web

for version in 1.0.0 1.1.0; do
  hull verify "$web" --version $version --verify-key team.pub || wrong "$version is refused"
  ! hull verify "$web" --version $version --verify-key other.pub || wrong "$version passes with another key"
done
! hull verify "$web" --version 1.2.0 --verify-key team.pub || wrong "an attestation passes for a signature"
manifests=http://$REGISTRY/v2/team/web/manifests
setup curl -sf -X PUT --data-binary "$(curl -s "$manifests/1.0.0")" "$manifests/0.9.0"
hull verify "$web" --version 0.9.0 --verify-key team.pub 2>&1 | grep -q "holds version 1.0.0" || wrong "a signed version passes under another's tag"
! hull template ./web --verify-key team.pub || wrong "a folder passes for signed"
! hull template "$web" --verify-key "" || wrong "an empty flag turns the check off"
setup hull install cli "$web" --version 1.1.0 --verify-key team.pub
hull history cli | grep -q "$web:1.1.0 sha256:.*signed by cosign key" || wrong "the history lacks the source"
hull status cli | grep -q "It came from $web:1.1.0" || wrong "the status lacks the source"
echo "releases: [{name: web, chart: '$web', version: 1.2.0}]" >helmfile.yaml
setup hull stack template >/dev/null
! hull stack template --verify-key team.pub || wrong "a stack takes what is not signed"

setup hull controller install-crd
background hull controller run --watch-namespace "$NS" --interval 1s --source-interval 1s --allow-source "oci://$REGISTRY/team" --plain-http --verify-key team.pub
later "kubectl patch hullrelease/web --type=merge -p '{\"metadata\":{\"finalizers\":null}}'"
echo "{apiVersion: hull.dev/v1, kind: HullRelease, metadata: {name: web}, spec: {package: '$web', version: '>=1.0.0', verify: {secretRef: {name: keys}}}}" | setup kubectl apply -f -
says() { kubectl get hullrelease/web -o "jsonpath={$1}" | grep -q "$2"; }
await 30 says .status.message "Secret/keys does not exist" || wrong "it does not wait for its key"
setup kubectl create secret generic keys --from-file other.pub
sign other 1.2.0
await 30 says .status.message "attestation" || wrong "the tenant's key stands in for the operator's"
sign team 1.2.0
await 30 says .status.source.signer "cosign key .*; cosign key" || wrong "a chart with both signatures is not installed"
publish 1.3.0
sign team 1.3.0
await 30 says '.status.conditions[?(@.type=="SourceReady")].reason' Refused || wrong "the operator's key stands in for the tenant's"
is hullrelease/web .status.phase Deployed && is configmap/web .data.values '{"version":"1.2.0"}' || wrong "the running release is disturbed"
