# A chart draws a password once and looks it up from then on, and a package generates one. With no change, an untrusted plan
# finds none. An untrusted apply replaces neither password.
chart db; package own
printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\ndata:\n  password: {{ dig "data" "password" (randAlphaNum 20 | b64enc) (lookup "v1" "Secret" .Release.Namespace "db") }}\n' >db/templates/all.yaml
printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: own}\nstringData:\n  password: ${randAlphaNum 20}\n' >own/templates/all.yaml
echo 'releases: [{name: db, chart: ./db}, {name: own, chart: ./own}]' >helmfile.yaml
setup hull stack apply
passwords() { kubectl get secret/db secret/own -o 'jsonpath={..password}'; }
before=$(passwords)
hull stack plan --untrusted --detailed-exitcode || wrong "the plan finds a change"
hull stack apply --debug 2>&1 | grep -E 'debug: (PUT|POST) .*secrets' && wrong "an idle run writes"
hull stack apply --untrusted
[ "$(passwords)" = "$before" ] || wrong "a password has changed"
