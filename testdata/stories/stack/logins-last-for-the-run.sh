# The first file has the repositories and their logins. They serve the charts and subcharts of later files, and no other host.
. "$CASES/charts.bash"
registry
marked cache 1.0.0; setup hull push cache "oci://$REGISTRY/team" >/dev/null; setup hull push cache "oci://$REGISTRY/other" >/dev/null
echo robot:oci-word >registry.auth
setup openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=site -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out ca.pem 2>/dev/null
publish private db 1.0.0; echo ci:open >private.auth; serve private ca.pem key.pem; private=https://$ADDRESS
publish public queue 1.0.0; serve public; public=http://$ADDRESS

mkdir first
cat >first/helmfile.yaml <<Y
repositories:
- {name: my-team, url: '$private', caFile: ../ca.pem}
- {name: images, url: '$REGISTRY/team', oci: true, username: robot, password: oci-word}
- {name: unused, url: '$public/unused', managed: acr}
Y
echo 'helmfiles: [first/helmfile.yaml, apps.yaml]' >helmfile.yaml
marked app 1.0.0 "name: db, version: 1.0.0, repository: '$private/'" "name: cache, version: ^1, repository: 'oci://$REGISTRY/other'" \
  "name: queue, version: 1.0.0, repository: '$public'"
cat >apps.yaml <<Y
releases:
- {name: a, chart: ./app}
- {name: b, chart: 'oci://$REGISTRY/other/cache', version: 1.0.0}
- {name: c, chart: my-team/db}
- {name: d, chart: '$private/db-1.0.0.tgz'}
Y
export MY_TEAM_USERNAME=ci MY_TEAM_PASSWORD=open
refuses 401 --untrusted
renders 'app-1.0.0 cache-1.0.0 cache-1.0.0 db-1.0.0 db-1.0.0 db-1.0.0 queue-1.0.0'
grep -q : public.log && wrong "another host got a login: $(cat public.log)"
grep -rqE 'open|oci-word' app/Chart.lock said && wrong "a password is written out"

# A later file repeats the repository without its login.
printf "repositories: [{name: mine, url: '$REGISTRY/team', oci: true}]\nreleases: [{name: a, chart: mine/cache}]\n" >apps.yaml
renders cache-1.0.0

# A folder beats the repository of another file.
marked my-team/db 9.0.0; echo 'releases: [{name: a, chart: my-team/db}]' >apps.yaml
renders db-9.0.0
rm -r my-team

# An index lists its archives on another host. That host gets only a login of its own, even with passCredentials.
publish private queue 2.0.0; mv private/queue-2.0.0.tgz public; echo guest:other >public.auth
sed -i "s,- queue-2.0.0.tgz,- $public/queue-2.0.0.tgz," private/index.yaml
sed -i 's/caFile/passCredentials: true, caFile/' first/helmfile.yaml
echo 'releases: [{name: a, chart: my-team/queue}]' >apps.yaml
refuses 'add this one as a repository of its own'
echo "- {name: files, url: '$public', username: guest, password: other}" >>first/helmfile.yaml
renders queue-2.0.0
grep -q ci: public.log && wrong "another host got the login"

marked app 1.0.0 "name: db, version: 1.0.0, repository: '@unused'"; echo 'releases: [{name: a, chart: ./app}]' >apps.yaml
refuses 'does not know managed'
