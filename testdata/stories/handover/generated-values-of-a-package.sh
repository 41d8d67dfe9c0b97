# A hull package's random values stay with the old release while the receiver is not selected, and then go with their objects.
. "$CASES/handover.bash"
rm -r old new; package old; package new
for p in old new; do echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: "${release.name}"}}' >$p/templates/all.yaml; done
printf 'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: "${randAlphaNum 16}"}\n' >old/templates/db.yaml
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ident}\ndata: {id: "${uuidv4}"}\n' >old/templates/ident.yaml
releases old new; setup hull stack apply
values() { kubectl get secret/db configmap/ident -o 'jsonpath={.items[*].data}'; }
before=$(values)
mv old/templates/{db,ident}.yaml new/templates; setup hull stack apply -l name=old
hull stack apply || wrong "the move is refused"
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: more}}' >new/templates/more.yaml; setup hull stack apply
[ "$(values)" = "$before" ] || wrong "$before has become $(values)"
settled
