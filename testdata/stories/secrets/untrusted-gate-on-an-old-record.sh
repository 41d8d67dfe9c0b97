# Helm's record has no render with stand-ins, so hull cannot tell whether the password's field would change.
# The gate exits with 1 until a trusted run has noted one.
settings app
echo 'word: plum-orchard-7' | tee plain.yaml >secrets.yaml; encrypt secrets.yaml
setup helm install app ./app -f plain.yaml
echo 'releases: [{name: app, chart: ./app, secrets: [secrets.yaml]}]' >helmfile.yaml
status_is 1 hull stack plan --untrusted --detailed-exitcode || wrong "the gate gives a verdict"
status_is 0 hull stack plan --untrusted || wrong "the plan fails with no gate"
setup hull stack apply --adopt
status_is 0 hull stack plan --untrusted --detailed-exitcode || wrong "the trusted run has noted nothing"
# What was given to Helm is kept from a stranger, until a trusted run has shown that it is not encrypted.
setup helm install plain ./app --set host=shop.example.com
plain() { echo "releases: [{name: plain, chart: ./app, values: [{host: $1}]}]" >helmfile.yaml; }
plain other; hull stack plan --untrusted | grep shop.example && wrong "Helm's values are shown"
plain shop.example.com; setup hull stack apply --adopt
plain other; hull stack plan --untrusted | grep shop.example || wrong "a plain value stays masked"
