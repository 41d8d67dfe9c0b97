# A chart accepts only certain values, so it cannot be rendered a second time with others.
# Nothing then tells which fields are derived: the report has each path, and no value.
chart app
printf '{{ if not (hasPrefix "plum" .Values.word) }}{{ fail "no" }}{{ end }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {cut: "{{ .Values.word | substr 2 12 }}"}\n' >app/templates/all.yaml
echo 'word: plum-orchard-7' >secrets.yaml; encrypt secrets.yaml
hull plan ./app -f secrets.yaml >shown || wrong "the plan fails"
setup hull install ./app -f secrets.yaml
setup kubectl patch configmap/app -p '{"data": {"cut": "edited"}}'
hull drift app >>shown
grep -q data.cut shown && ! grep -e um-orchard -e edited shown || wrong "a value is shown, or its path is not"
