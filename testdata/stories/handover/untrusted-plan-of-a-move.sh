# A stranger's commit moves an object with a secret to a chart of their own. The plan compares it with the giver's manifest, and hides that.
. "$CASES/handover.bash"
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {cut: "{{ .Values.word | substr 1 14 }}", whole: "{{ .Values.word }}"}\n' >old/templates/app.yaml
echo 'word: plum-orchard-7' >secrets.yaml; encrypt secrets.yaml
releases 'old, secrets: [secrets.yaml]'; setup hull stack apply
rm old/templates/app.yaml
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {cut: a}\n' >new/templates/app.yaml
releases old new
{ hull stack plan --untrusted; hull stack plan -o json; } >comment 2>&1
setup grep -q 'it moves here' comment
setup hull stack apply -l name=old # The record now holds the object, and has no encrypted file any more.
setup kubectl patch configmap/app -p '{"data": {"cut": "x", "whole": "y"}}'
{ hull stack plan --untrusted; hull drift --all; } >>comment 2>&1
! grep orchard comment || wrong "the output has a secret"
