# Random values move with their objects: a plain one, one that lookup keeps, one of a hook, and one outside a Secret.
. "$CASES/handover.bash"
secret plain 'randAlphaNum 16' >old/templates/plain.yaml
secret kept '(dig "data" "password" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "kept") | b64dec)' >old/templates/kept.yaml
secret hooked 'randAlphaNum 16' | sed 's/name: "hooked"/&, annotations: {helm.sh\/hook: pre-install}/' >old/templates/hooked.yaml
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ident}\ndata: {id: "cluster={{ uuidv4 }}"}\n' >old/templates/ident.yaml
releases old; setup hull stack apply; remember secret/plain secret/kept configmap/ident
values() { kubectl get secret/plain secret/kept secret/hooked configmap/ident -o 'jsonpath={.items[*].data}'; }
before=$(values)
cp old/templates/* new/templates; releases 'old, installed: false' new
hull stack plan >plan || wrong "the plan fails"
! grep -e "$(field secret/plain .data.password)" -e "$(field secret/plain .data.password | base64 -d)" plan || wrong "the plan shows a password"
hull stack apply || wrong "the move is refused"
[ "$(values)" = "$before" ] || wrong "$before has become $(values)"
owns new secret/plain; owns new secret/kept; owns new configmap/ident; settled
