# A pattern matches whole keys. One that is only the start of a key gets a warning, before an upgrade overwrites what it was meant for.
chart app
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: app, labels: {team.example.test/owner: a}}}' >app/templates/all.yaml
setup hull install app ./app
setup kubectl label configmap/app --overwrite team.example.test/owner=b
echo 'accept: [{path: metadata.labels.team, reason: known}]' >policy.yaml
for flags in '--ignore metadata.labels.team' '--policy policy.yaml' '--fail-on metadata.labels.team'; do
  for command in 'drift app' 'plan app ./app'; do
    hull $command $flags 2>&1 | grep -qF 'write metadata.labels.team*' || wrong "hull $command $flags gives no warning"
  done
done
hull drift app --ignore 'metadata.labels.team*' --detailed-exitcode 2>log && [ ! -s log ] || wrong "the pattern that is offered does not do"
