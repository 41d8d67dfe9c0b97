# The controller has a key within reach. A tenant's encrypted values, and a package's encrypted profile, still fail with the reason.
mkdir packages; package packages/app; mkdir packages/app/profiles
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${release.name}\ndata:\n  word: ${values.word}\n' >packages/app/templates/all.yaml
echo 'word: plum-orchard-7' >secrets.yaml; encrypt secrets.yaml; cp secrets.yaml packages/app/profiles/live.yaml
setup kubectl create secret generic values --from-file values.yaml=secrets.yaml
setup hull controller install-crd
background hull controller run --watch-namespace "$NS" --package-root packages --interval 200ms
release() { printf -- '---\n{apiVersion: hull.dev/v1, kind: HullRelease, metadata: {name: %s}, spec: {package: app, %s}}\n' "$1" "$2"; }
{ release a 'valuesFrom: [{kind: Secret, name: values}]'; release b 'profile: live'; } | setup kubectl apply -f -
says() { kubectl get hullrelease/"$1" -o 'jsonpath={.status.message}' | grep 'the controller decrypts nothing'; }
await 30 says a && await 30 says b || wrong "$(kubectl get hullreleases -o yaml)"
