# Many releases share charts that depend on each other by file://. Each run has the folders as they are now.
. "$CASES/charts.bash"
marked base 1.0.0
marked db 1.0.0 "name: base, version: ^1, repository: 'file://../base'"
marked app 1.0.0 "name: db, version: ^1, repository: 'file://../db'"
echo 'releases: [{name: web, chart: ./app}]' >helmfile.yaml

# An untrusted run builds them too, and writes nothing.
renders 'app-1.0.0 base-1.0.0 db-1.0.0' --untrusted
[ ! -e app/charts ] && [ ! -e app/Chart.lock ] || wrong "an untrusted run has written to the checkout"

# What Helm has packed is not taken for stale.
setup helm dependency build db >/dev/null; setup helm dependency build app >/dev/null
hull template web ./app 2>said >/dev/null; [ ! -s said ] || wrong "a false alarm: $(cat said)"
renders 'app-1.0.0 base-1.0.0 db-1.0.0'
as_helmfile

# An edit two levels down. Whatever takes charts/ as it is says so.
sed -i s/base-1.0.0/edited/ base/templates/all.yaml
for command in 'template web' 'install web' drift; do hull $command ./app >/dev/null 2>said; says 'base 1.0.0 .* differs from base'; done
echo 'helmDefaults: {skipDeps: true}' >>helmfile.yaml
renders 'app-1.0.0 base-1.0.0 db-1.0.0'
says 'differs from base'
as_helmfile
sed -i 2d helmfile.yaml
renders 'app-1.0.0 db-1.0.0 edited' --untrusted
renders 'app-1.0.0 db-1.0.0 edited'
hull template web ./app 2>said | grep -q edited && [ ! -s said ] || wrong "charts/ is left stale: $(cat said)"

# skipDeps does not hold for a chart that another release of the file has built.
sed -i s/edited/again/ base/templates/all.yaml
echo 'releases: [{name: a, chart: ./db, skipDeps: true}, {name: b, chart: db}]' >helmfile.yaml
renders 'again again db-1.0.0 db-1.0.0'
as_helmfile

# Several runs at once, each with releases that read the folders which the others write to.
echo 'releases: [{name: a, chart: ./app}, {name: b, chart: ./db}, {name: c, chart: ./app}]' >helmfile.yaml
marked base 1.1.0
runs=; for i in 1 2 3 4; do hull stack template >"run$i" 2>&1 & runs+=" $!"; done; wait $runs
for i in 1 2 3 4; do [ "$(grep -c 'from: base-1.1.0' run$i)" = 3 ] || wrong "run $i: $(cat run$i)"; done

# A folder that cannot be written to changes nothing in the result.
rm -r app/charts; touch app/charts; marked base 1.2.0
echo 'releases: [{name: web, chart: ./app}]' >helmfile.yaml
renders 'app-1.0.0 base-1.2.0 db-1.0.0'
rm app/charts

# A dependency on a folder of charts/ is rendered once, and gets no archive beside it.
rm -r app; marked app 1.0.0 "name: own, version: 1.0.0, repository: 'file://charts/own'"; marked app/charts/own 1.0.0
renders 'app-1.0.0 own-1.0.0'
[ "$(ls app/charts)" = own ] && [ ! -s said ] || wrong "charts/ has $(ls app/charts), and hull said: $(cat said)"
as_helmfile

rm -r app; marked app 1.0.0 "name: db, version: ^2, repository: 'file://../db'"
refuses 'app/Chart.yaml: dependency db: db has version 1.0.0, which does not meet "\^2"'
marked app 1.0.0 "name: db, version: ^1, repository: 'file://../absent'"
refuses 'absent/Chart.yaml: file does not exist'
marked app 1.0.0 "name: db, version: ^1, repository: 'file://../base'"
refuses 'base is the chart base'
marked app 1.0.0 "name: app, version: ^1, repository: 'file://.'"
refuses 'depends on itself'

# An untrusted chart reaches no folder outside its checkout.
mkdir -p checkout/.git; cd checkout; ln -s ../db link
echo 'releases: [{name: web, chart: ./app}]' >helmfile.yaml
for folder in ../../db ../link "$PWD/../db"; do
  marked app 1.0.0 "name: db, version: ^1, repository: 'file://$folder'"
  refuses 'leads out|escapes' --untrusted
done

# A chart from git has its file:// dependencies built from the same commit.
marked db 1.0.0; marked app 1.0.0 "name: db, version: ^1, repository: 'file://../db'"; rm link
setup git init -q; setup git add app db; setup git -c user.name=ci -c user.email=ci@example.com commit -qm charts
echo "releases: [{name: web, chart: 'git::file://$PWD//app'}]" >helmfile.yaml
renders 'app-1.0.0 db-1.0.0'
