# deps renews what is selected, mends a stale or broken lock, and writes nothing if it cannot find every version.
publish() { settings "made/$1"; setup helm package "made/$1" --version "$2" -d public >/dev/null; setup helm repo index public; }
publish app 1.0.0; publish db 1.0.0
repository
URL=$(helm repo list -o json | jq -r '.[0].url')
cat >helmfile.yaml <<Y
repositories: [{name: team, url: "${URL/:\/\//://me:hunter2@}"}]
releases:
  - {name: app, chart: team/app, version: ^1}
  - {name: db, chart: team/db}
Y
locked() { [ "$(grep -oP '^ +(- name|version): \K.*' helmfile.lock | xargs)" = "$1" ] || wrong "line ${BASH_LINENO[0]}: $(cat helmfile.lock)"; }

hull stack deps --untrusted 2>said && wrong "--untrusted may write a lock"
[ ! -e helmfile.lock ] || wrong "--untrusted has written a lock"
hull stack deps -l name=app >said 2>&1 || wrong "$(cat said)"
locked 'app 1.0.0 db 1.0.0'
grep hunter2 helmfile.lock said && wrong "a password has leaked"

publish app 1.1.0; publish app 2.0.0; publish db 1.1.0
setup hull stack deps -l name=app
locked 'app 1.1.0 db 1.0.0'

sed -i 's/\^1/^2/' helmfile.yaml
hull stack list 2>said && wrong "a stale lock is accepted"
grep -q 'hull stack deps' said || wrong "no hint in: $(cat said)"
hull stack deps || wrong "a stale lock stops deps"
locked 'app 2.0.0 db 1.1.0'

publish db 1.2.0
sed -i 's/\^2/^9/' helmfile.yaml
hull stack deps 2>said && wrong "a version that does not exist is accepted"
grep -q 'helmfile.yaml:3: release app: no version meets' said || wrong "$(cat said)"
locked 'app 2.0.0 db 1.1.0'

sed -i 's/\^9/^2/' helmfile.yaml
sed -i '2i <<<<<<< HEAD' helmfile.lock
hull stack deps -l name=db && wrong "a selector drops the entries of a broken lock"
mv helmfile.lock shared.lock; ln -s shared.lock helmfile.lock
hull stack deps || wrong "a merge conflict stops deps"
locked 'app 2.0.0 db 1.2.0'
[ -L helmfile.lock ] || wrong "the link was replaced"

# Two files with one lock do not overwrite each other's entries.
mkdir helmfile.d; rm helmfile.yaml
for name in app db; do
  printf 'lockFilePath: ../helmfile.lock\nrepositories: [{name: team, url: "%s"}]\nreleases: [{name: %s, chart: team/%s, version: ~1.0}]\n' "$URL" $name $name >helmfile.d/$name.yaml
done
setup hull stack deps
locked 'app 1.0.0 db 1.0.0'
