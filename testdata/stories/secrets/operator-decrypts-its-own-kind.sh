# A SopsSecret is for its operator to decrypt, so it passes as it is, with no key. A Secret beside it, of which sops has
# encrypted even the name, is decrypted. Without the key it is unknown, and not an object that has left the package.
mkdir app
printf 'apiVersion: isindir.github.com/v1alpha3\nkind: SopsSecret\nmetadata: {name: a}\nspec: {secretTemplates: [{name: a, stringData: {a: b}}]}\n' >sealed.yaml
printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {word: opensesame}\n' >app/secret.yaml; encrypt app/secret.yaml
setup sops encrypt --age "$(age-keygen -y "$SOPS_AGE_KEY_FILE")" --encrypted-suffix Templates --in-place sealed.yaml
diff <(sorted <sealed.yaml) <(SOPS_AGE_KEY_FILE=/dev/null hull template sealed.yaml | sorted) || wrong "the SopsSecret has changed"
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\n' >app/app.yaml
setup hull install ./app
is secret/db .data.word "$(printf opensesame | base64)" || wrong "the Secret was not decrypted"
SOPS_AGE_KEY_FILE=/dev/null hull drift ./app -o json | jq -e '.summary | .unknown == 1 and .orphan == 0' || wrong "it is not unknown"
