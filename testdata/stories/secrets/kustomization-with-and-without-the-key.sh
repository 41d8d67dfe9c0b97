# A kustomization has an encrypted Secret, and a secretGenerator with an encrypted .env file. With the key, hull installs what
# kustomize builds from the plain files. Without it, drift calls both Secrets unknown and compares the rest, and a write refuses.
mkdir app; cd app
workload Deployment web web:1 'replicas: 1' | sed 's/image: "web:1"/&, envFrom: [{secretRef: {name: env}}]/' >web.yaml
printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {word: opensesame, pin: "0123"}\n' >secret.yaml
printf 'WORD=plum-orchard-7\n' >app.env; printf 'a key\n' >tls.key
printf 'namePrefix: a-\nresources: [web.yaml, secret.yaml]\nsecretGenerator: [{name: env, envs: [app.env], files: [tls.key]}]\n' >kustomization.yaml
kubectl kustomize . >../plain.yaml
encrypt app.env; encrypt tls.key
setup sops encrypt --age "$(age-keygen -y "$SOPS_AGE_KEY_FILE")" --encrypted-regex '^stringData$' --in-place secret.yaml
cd ..
diff <(sorted <plain.yaml) <(hull template ./app | sorted) || wrong "it is not what kustomize builds"
without_key() {
  setup kubectl scale deployment/a-web --replicas=2
  SOPS_AGE_KEY_FILE=/dev/null status_is 1 hull drift ./app -o json >report || wrong "$1: the report passes for complete"
  jq -e '.summary | .unknown == 2 and .clusterDrift == 1 and .pendingApply + .orphan + .missing + .toCreate == 0' report || wrong "$1: $(cat report)"
}
setup kubectl apply -f plain.yaml
hull drift ./app --detailed-exitcode || wrong "with the key, drift finds something"
without_key "with no release"
setup hull install ./app --take-ownership
without_key "with a release"
! SOPS_AGE_KEY_FILE=/dev/null hull upgrade ./app || wrong "a write goes on without the key"
is secret/a-db .data.word "$(printf opensesame | base64)" || wrong "the password has changed"
