# A release was installed from a plain file, which is then encrypted. The next run makes no revision, and from then on drift
# masks what the chart made of the value. A further run writes nothing, and a plain copy of the file does not lift the mask.
chart app
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: app}\ndata: {cut: "{{ .Values.word | substr 2 12 }}", level: "{{ .Values.level }}"}\n' >app/templates/all.yaml
echo 'word: plum-orchard-7' | tee plain.yaml >secrets.yaml; encrypt secrets.yaml
setup hull install app ./app -f plain.yaml
setup hull upgrade app ./app -f secrets.yaml
[ "$(hull history app -o json | jq length)" = 1 ] || wrong "it made a revision"
hull upgrade app ./app -f secrets.yaml --debug 2>&1 | grep -E 'debug: (PUT|POST)' && wrong "the second run writes"
masked() {
  setup kubectl patch configmap/app -p '{"data": {"cut": "edited"}}'
  hull drift app >report; grep -q data.cut report && ! grep um-orchard report
}
masked || wrong "drift shows the derived field"
setup hull upgrade app ./app -f plain.yaml --set level=2
masked || wrong "a plain copy of the file has laid it open"
