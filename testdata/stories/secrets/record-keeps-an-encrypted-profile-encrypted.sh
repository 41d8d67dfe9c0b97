# A package is installed with an encrypted profile. The copy of the package in the record must have that file as ciphertext,
# and no other profile. The plan of the next version must still render the old one, and find the value that has stopped working.
version() {
  package "$1/app" "$2"
  mkdir "$1/app/profiles"
  echo "{$3: info, token: none}" >"$1/app/values.yaml"
  echo 'token: correct-horse-battery' >"$1/app/profiles/dev.yaml"
  echo 'token: only-for-production' >"$1/app/profiles/prod.yaml"
  encrypt "$1/app/profiles/dev.yaml"
  printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: app}\nstringData:\n  log: ${values.%s}\n  token: ${values.token}\n' "$3" >"$1/app/templates/app.yaml"
}
version v1 1.0.0 level
version v2 2.0.0 verbosity
setup hull install app v1/app --profile dev --set level=debug
id=$(kubectl get secret hull.release.app -o 'jsonpath={.data.data}' | base64 -d | jq -r '.revisions[0].bundle.blob.id')
kubectl get secret "hull.release.app.$id.0" -o 'jsonpath={.data.data}' | base64 -d | gunzip | jq -r .archive | base64 -d | tar xzO >stored
grep -q 'token: ENC\[' stored || wrong "the record lacks the encrypted profile"
! grep -e correct-horse -e only-for-production stored || wrong "the copy of the package holds a secret in plain text"
status_is 2 hull plan -r app v2/app --fail-if dead-value >plan 2>&1 || { cat plan; wrong "the dead value was not found"; }
grep -q 'Set verbosity instead' plan || wrong "the plan does not suggest the new key"
! grep correct-horse plan || wrong "the plan shows a secret"
