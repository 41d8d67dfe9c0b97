# Someone edits one variable of a list in which another was encrypted. A file of values can only give the whole list.
# So drift -o values leaves the list out, says so, and still keeps the other edit.
chart app
workload Deployment web '{{ .Values.image }}' | sed 's/}\]$/, env: {{ toJson .Values.env }}}]/' >app/templates/all.yaml
printf 'env: [{name: USER, value: ann}, {name: LEVEL, value: info}]\n' >secrets.yaml
export SOPS_AGE_KEY_FILE=$HOME/age.key; setup age-keygen -o "$SOPS_AGE_KEY_FILE" 2>/dev/null
setup sops encrypt --age "$(age-keygen -y "$SOPS_AGE_KEY_FILE")" --encrypted-regex '^value$' --in-place secrets.yaml
setup hull install ./app -f secrets.yaml --set image=web:1
setup kubectl set env deployment/web MORE=1
setup kubectl set image deployment/web main=web:2
hull drift ./app -o values >keep.yaml 2>log
grep -q web:2 keep.yaml && ! grep -e ann -e '\*\*\*' keep.yaml && grep -q 'left out' log || wrong "$(cat keep.yaml log)"
