# A stranger aims at a release that holds a cut secret in a ConfigMap: by its name, by a lookup, and by taking the object over.
# Helm's release got its secret from helm-secrets, so its record does not say what is one. The comment shows neither.
chart app
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "{{ .Release.Name }}"}\ndata: {cut: "{{ .Values.word | substr 1 14 }}", whole: "{{ .Values.word }}"}\n' >app/templates/all.yaml
echo 'word: plum-orchard-7' >secrets.yaml; encrypt secrets.yaml
setup hull install victim ./app -f secrets.yaml
settings other; setup helm install helms ./other --set word=pear-garden-9
chart thief; mkdir plain
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: victim}\ndata: {cut: a, whole: a}\n' | tee plain/all.yaml >thief/templates/all.yaml
chart spy
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: spy}\ndata: {seen: {{ (lookup "v1" "ConfigMap" .Release.Namespace "").items | toJson | replace "-" "+" | quote }} }\n' >spy/templates/all.yaml
cat >helmfile.yaml <<Y
releases:
- {name: victim, chart: ./app, values: [{word: a}]}
- {name: helms, chart: ./other}
- {name: thief, chart: ./thief, takeOwnership: true}
- {name: plain, chart: ./plain, takeOwnership: true}
- {name: spy, chart: ./spy}
Y
for command in plan drift; do hull stack $command --untrusted; done >comment 2>&1
setup grep -q 'seen:' comment
! grep -e orchard -e garden comment || wrong "the comment has a secret"
