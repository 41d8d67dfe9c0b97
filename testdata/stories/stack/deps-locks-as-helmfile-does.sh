# hull stack deps and helmfile deps lock the same versions, and each tool reads the other's lock.
registry
for chart in app-1.0.0 app-1.2.0 app-1.10.0 app-2.0.0 app-3.0.0-rc.1 db-v0.3.0 lib-1.0.0; do
  settings "made/${chart%%-*}"
  setup helm package "made/${chart%%-*}" --version "${chart#*-}" -d public >/dev/null
done
repository
URL=$(helm repo list -o json | jq -r '.[0].url')
for version in 0.1.0 0.1.1+b7 0.2.0; do
  settings made/cache
  setup helm package made/cache --version "$version" -d pushed >/dev/null
  setup helm push "pushed/cache-$version.tgz" "oci://$REGISTRY/charts" --plain-http 2>/dev/null
done
# helmfile does not tell helm dependency update that a registry has no TLS.
printf '#!/bin/sh\n[ "$1" = dependency ] && exec helm "$@" --plain-http\nexec helm "$@"\n' >plain-helm; chmod +x plain-helm
mkdir -p theirs/sub
cd theirs
settings local; echo "dependencies: [{name: lib, version: ^1, repository: '$URL'}]" >>local/Chart.yaml
mkdir plain; echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: plain}}' >plain/all.yaml
cat >helmfile.yaml <<Y
repositories:
  - {name: team, url: "$URL"}
  - {name: images, url: "$REGISTRY/charts", oci: true, plainHttp: true}
helmDefaults: {plainHttp: true}
helmfiles: [sub/child.yaml.gotmpl]
values: [{off: {enabled: false}}]
hooks: [{events: [prepare], command: touch, args: [hooked]}]
releases:
  - {name: one, chart: team/app, version: ^1}
  - {name: newest, chart: team/app, version: ">1.10"}
  - {name: same, chart: team/app, version: ^1}
  - {name: gone, chart: team/db, version: 0.3.0, installed: false}
  - {name: unused, chart: team/lib, condition: off.enabled}
  - {name: cache, chart: images/cache, version: ~0.1}
  - {name: local, chart: ./local}
  - {name: plain, chart: ./plain}
Y
cat >sub/child.yaml.gotmpl <<Y
repositories: [{name: team, url: "$URL"}]
lockFilePath: "{{ .Environment.Name }}.lock"
releases: [{name: child, namespace: far, chart: team/app}, {name: exact, chart: team/app, version: 1.2.0}]
Y
cp -r . ../ours
setup helmfile -q deps --helm-binary "$PWD/../plain-helm"
cd ../ours
hull stack deps || wrong "hull stack deps fails"
[ ! -e hooked ] || wrong "deps has run a hook"
lasting() { grep -v -e '^generated:' -e '^digest:' "$1"; }
for lock in helmfile.lock sub/default.lock local/Chart.lock; do
  diff <(lasting "../theirs/$lock") <(lasting "$lock") || wrong "$lock differs from helmfile's"
done
[ -e local/charts/lib-1.0.0.tgz ] || wrong "the local chart's dependency was not fetched"

# Neither tool rewrites what the other has written.
cp sub/default.lock before
setup helmfile -q deps -f sub/child.yaml.gotmpl
cmp before sub/default.lock || wrong "helmfile rewrites hull's lock"
cd ../theirs
cp helmfile.lock before
hull stack deps && cmp before helmfile.lock || wrong "hull rewrites helmfile's lock"

# A newer version changes nothing until the next deps.
setup helm package ../made/app --version 1.11.0 -d ../public >/dev/null
setup helm repo index ../public
versions() { "$@" | jq -c 'map([.name, .version]) | sort'; }
for dir in theirs ours; do
  cd "../$dir"
  diff <(versions helmfile -q list --output json --skip-charts) <(versions hull stack list -o json) || wrong "the lock in $dir is read differently"
done
hull stack list -l name=one | grep -q 1.10.0 || wrong "the lock is not used"
hull stack deps -o json | jq -e '.[] | select(.name == "one") | .locked == "1.11.0" and .previous == "1.10.0"' || wrong "deps does not renew"
