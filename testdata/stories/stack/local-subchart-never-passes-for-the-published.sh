# A dependency points at a folder for a trial, and then at its repository again. What the trial has packed is not rendered.
chart app; settings sub
sed -i 's/{{ .Release.Name }}/published/' sub/templates/all.yaml
setup helm package sub -d public >/dev/null
repository
url=$(helm repo list -o json | jq -r '.[0].url')
sed -i s/published/trial/ sub/templates/all.yaml
echo 'releases: [{name: app, chart: ./app}]' >helmfile.yaml
from() { chart app; echo "dependencies: [{name: sub, version: '${2:-1.0.0}', repository: '$1'}]" >>app/Chart.yaml; }
renders() { hull stack template | grep -q "name: \"\?$1" || wrong "$2: $(hull stack template 2>&1)"; }

from file://../sub; renders trial "the folder is not used"
from "$url"; renders published "the trial wins under its own lock"
rm -r app/charts app/Chart.lock; renders published "the repository is not used"
from file://../sub; renders trial "the folder is not used"
from "$url"; renders published "the trial wins under the repository's lock"

# The folder gets a new version, and then the dependency is removed.
rm -r app/charts app/Chart.lock
from file://../sub ^1.0.0; renders trial "the folder is not used"
sed -i s/1.0.0/1.1.0/ sub/Chart.yaml; renders trial "the new version is not used"
chart app
! hull stack template | grep trial || wrong "a removed dependency is rendered"
