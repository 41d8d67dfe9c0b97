# A remote subchart has the version of Chart.lock, whatever lies in charts/, and takes no request once its archive is there.
. "$CASES/charts.bash"
publish site db 1.0.0
serve site
marked app 1.0.0 "name: db, version: ^1, repository: 'http://$ADDRESS'"
printf "repositories: [{name: team, url: 'http://$ADDRESS'}]\nreleases: [{name: web, chart: ./app}]\n" >helmfile.yaml
renders 'app-1.0.0 db-1.0.0'

# The first run has locked the version, in a file that Helm takes.
publish site db 1.1.0
rm site.log
renders 'app-1.0.0 db-1.0.0'
[ ! -e site.log ] || wrong "the archive matches the lock, and hull asked for $(cat site.log)"
as_helmfile

# A colleague updates the lock. The old archive still meets Chart.yaml.
cp -r app theirs; setup helm dependency update theirs >/dev/null; cp theirs/Chart.lock app/
hull template web ./app 2>said | grep -q db-1.0.0 || wrong "hull template does not take charts/ as Helm does"
says 'db 1.0.0 in app/charts should have version 1.1.0'
renders 'app-1.0.0 db-1.0.0' --skip-deps
says 'should have version 1.1.0'
renders 'app-1.0.0 db-1.1.0'
[ "$(ls -A app/charts)" = db-1.1.0.tgz ] || wrong "charts/ has $(ls -A app/charts)"
cmp app/Chart.lock theirs/Chart.lock || wrong "the lock is changed"

# An old version beside the right one, and an archive that Chart.yaml does not name.
publish site legacy 1.0.0
cp site/db-1.0.0.tgz site/legacy-1.0.0.tgz app/charts
renders 'app-1.0.0 db-1.1.0'
says 'legacy-1.0.0.tgz is left out'
[ -e app/charts/legacy-1.0.0.tgz ] || wrong "an archive that may be the user's only copy is deleted"
as_helmfile

# With no lock, an archive that fits is not yet the newest.
rm app/Chart.lock app/charts/*; cp site/db-1.0.0.tgz app/charts
renders 'app-1.0.0 db-1.1.0'
as_helmfile

# A range that the lock does not cover would give each run another version. An exact one needs no lock.
publish site db 2.0.0
sed -i 's/\^1/^2/' app/Chart.yaml
helmfile -q template >/dev/null 2>&1 && setup false helmfile takes a lock that is out of step
refuses 'app/Chart.yaml: dependency db: Chart.lock has no version .* meets "\^2"'
sed -i 's/\^2/2.0.0/' app/Chart.yaml
renders 'app-1.0.0 db-2.0.0'

# The same version from another repository is another chart.
setup hull dependency build app >/dev/null
marked made/db 2.0.0; sed -i s/db-2.0.0/fork/ made/db/templates/all.yaml
setup helm package made/db -d site/fork >/dev/null; setup helm repo index site/fork
sed -i "s,$ADDRESS,$ADDRESS/fork," app/Chart.yaml
renders 'app-1.0.0 fork'

# Two aliases of one chart, in a chart of apiVersion v1.
rm -r app; marked app 1.0.0; sed -i s/v2/v1/ app/Chart.yaml
cat >app/requirements.yaml <<Y
dependencies:
- {name: db, alias: old, version: ~1.0, repository: 'alias:team'}
- {name: db, alias: new, version: ^2, repository: '@team'}
Y
renders 'app-1.0.0 db-1.0.0 db-2.0.0'
rm site.log
renders 'app-1.0.0 db-1.0.0 db-2.0.0'
[ ! -e site.log ] || wrong "requirements.lock is not used"
as_helmfile

# An unpacked copy stands for the dependency while it fits.
rm -r app site.log; marked app 1.0.0 "name: db, version: ^1, repository: '@team'"; marked app/charts/db 1.0.0
renders 'app-1.0.0 db-1.0.0'
[ ! -e site.log ] || wrong "a vendored subchart is fetched"
sed -i 's/\^1/2.0.0/' app/Chart.yaml
renders 'app-1.0.0 db-2.0.0'
says 'app/charts/db is a second copy'

# --skip-refresh does not see a new version, unless the cached index has none that fits.
echo "releases: [{name: web, chart: team/db, version: ^2}]" >>helmfile.yaml; sed -i 2d helmfile.yaml
publish site db 2.1.0
renders db-2.0.0 --skip-refresh
sed -i 's/\^2/^2.1/' helmfile.yaml
renders db-2.1.0 --skip-refresh
