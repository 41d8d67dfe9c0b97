# Children, bases and values from git render as under helmfile, follow their branch, and keep the login and the cache to themselves.
export GIT_AUTHOR_NAME=a GIT_AUTHOR_EMAIL=a@example.com GIT_COMMITTER_NAME=a GIT_COMMITTER_EMAIL=a@example.com
commit() { setup git -C platform add -A; setup git -C platform commit -qm edit; setup git -C platform update-server-info; }
settings app
settings platform/charts/inner
setup git init -q -b main platform
mkdir platform/{stack,values}
echo 'releases: [{name: inner, chart: ../charts/inner, values: [../values/a.yaml, own.yaml.gotmpl], set: [{name: file, file: word.txt}]}]' >platform/stack/helmfile.yaml
echo '{given: {{ .Values.given }}, read: {{ readFile "word.txt" }} }' >platform/stack/own.yaml.gotmpl
echo beside >platform/stack/word.txt
echo 'environments: {default: {values: [beside-the-root.yaml]}}' >platform/base.yaml
echo 'a: tagged' >platform/values/a.yaml
echo 'b: {{ .Values.region }}-{{ .Values.size }}' >platform/values/b.yaml.gotmpl
echo 'size: large' >platform/state.yaml
commit
setup git -C platform tag v1
echo 'a: first' >platform/values/a.yaml
commit
echo 'region: north' >beside-the-root.yaml
write() {
  cat >helmfile.yaml <<Y
bases: ["$1@base.yaml?ref=main"]
---
environments: {default: {values: ["$1@state.yaml"]}}
---
helmfiles: [{path: "$1@stack/helmfile.yaml?ref=main", values: [{given: by-the-parent}]}]
releases:
  - name: web
    chart: ./app
    missingFileHandler: Warn
    missingFileHandlerConfig: {ignoreMissingGitBranch: true}
    values: ["$1@values/a.yaml?ref=v1", "$1@values/b.yaml.gotmpl?ref=main", "$1@absent.yaml?ref=main", "$1@state.yaml?ref=absent"]
Y
}
write "git::file://$PWD/platform"
like_helmfile -n "$NS"

# From here on it is served with a login in the URL, and has an encrypted file.
port=$(free_port)
background python3 -m http.server "$port" --bind 127.0.0.1 -d platform 2>requests
setup await 20 git ls-remote "http://127.0.0.1:$port/.git"
repository=git::http://me:plum-orchard-7@127.0.0.1:$port/.git
echo 'a: second' >platform/values/a.yaml
echo 'pin: quince-meadow-9' >platform/stack/secrets.yaml && encrypt platform/stack/secrets.yaml
sed -i 's/values:/secrets: [secrets.yaml], values:/' platform/stack/helmfile.yaml
commit
tidy() { ! grep -E "plum-orchard|$HOME" "$1" || wrong "$1 has the login or a path of the cache"; }
write "$repository"
hull stack apply >said 2>&1 || wrong "the apply fails: $(cat said)"
tidy said
kubectl get configmap inner -o jsonpath='{.data.values}' | grep -q '"a":"second"' || wrong "the branch is stale"
kubectl get secrets -o json | python3 -c '
import base64, gzip, json, sys
for secret in json.load(sys.stdin)["items"]:
    for data in map(base64.b64decode, secret["data"].values()):
        print(gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data)' >record
grep -q "git::http://127.0.0.1:$port/.git@stack/secrets.yaml" record || wrong "the record does not name the encrypted file by its address"
tidy record
XDG_CACHE_HOME=$PWD/elsewhere hull stack plan --detailed-exitcode >said 2>&1 || wrong "another cache makes a change: $(cat said)"

# A ref is fetched once in a run, however many files come from it.
fetches() { local before; before=$(grep -c info/refs requests); setup hull stack plan >/dev/null 2>&1; echo $(($(grep -c info/refs requests) - before)); }
echo "releases: [{name: a, chart: ./app, values: ['$repository@state.yaml?ref=main']}]" >helmfile.yaml
one=$(fetches)
echo "releases: [{name: a, chart: ./app, values: ['$repository@values/*.yaml?ref=main'], secrets: ['$repository@stack/secrets.yaml?ref=main']},
  {name: b, chart: ./app, values: ['$repository@state.yaml?ref=main']}]" >helmfile.yaml
[ "$(fetches)" = "$one" ] || wrong "one ref is fetched several times"
hull stack template | grep -q second || wrong "a glob finds nothing"

fails() { status_is 1 hull stack template "${@:2}" >said 2>&1 && grep -q "$1" said || wrong "no error like $1: $(cat said)"; tidy said; }
fails 'not trusted may not fetch' --untrusted
HELMFILE_DISABLE_INSECURE_FEATURES=true fails INSECURE
echo "{missingFileHandler: Warn, releases: [{name: a, chart: ./app, values: ['$repository@state.yaml?ref=absent']}]}" >helmfile.yaml
fails 'no branch, tag or commit "absent"'
echo "{missingFileHandler: Warn, missingFileHandlerConfig: {ignoreMissingGitBranch: true},
  releases: [{name: a, chart: ./app, values: ['$repository/absent@state.yaml?ref=main']}]}" >helmfile.yaml
fails 'not found'
echo "{missingFileHandler: Warn, helmfiles: ['$repository@absent.yaml?ref=main']}" >helmfile.yaml
fails '.git@absent.yaml?ref=main does not exist'
echo 'releases: [{name: broken, chart: ./absent}]' >platform/broken.yaml
commit
fails '.git@broken.yaml:1: release broken: .*\.git@absent' -f "$repository@broken.yaml"

# A stack whose root is in git is the same stack at another commit, and with another cache.
echo 'releases: [{name: one, chart: charts/inner}, {name: two, chart: charts/inner}]' >platform/root.yaml
commit
setup git -C platform tag v2
setup git -C platform update-server-info
setup hull stack apply --name far -f "$repository@root.yaml?ref=v2" >/dev/null 2>&1
echo 'releases: [{name: one, chart: charts/inner}]' >platform/root.yaml
commit
XDG_CACHE_HOME=$PWD/elsewhere hull stack apply --name far --prune --yes -f "$repository@root.yaml?ref=main" >said 2>&1 || wrong "$(cat said)"
! kubectl get configmap two >/dev/null 2>&1 || wrong "the release that left the file is not pruned: $(cat said)"
