# The user name postgres is encrypted, and the image is postgres:16. The report hides the user, and shows the image.
# Another release has no secrets, so nothing of it is hidden, not even a text that is the first one's password.
chart db
cat >db/templates/all.yaml <<'Y'
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data: {image: "postgres:{{ .Values.tag }}", user: "{{ .Values.user }}", database: postgres, other: "{{ .Values.other }}"}
Y
printf 'user: postgres\nother: plum-orchard-7\n' >secrets.yaml; encrypt secrets.yaml
setup hull install db ./db -f secrets.yaml --set tag=16
setup hull install open ./db --set tag=16,user=ann,other=plum-orchard-7
for name in db open; do setup kubectl patch configmap/$name -p '{"data": {"image": "postgres:17", "user": "root", "database": "a", "other": "b"}}'; done
hull drift --all -o json | jq -c '.releases[] | [.resources[].fields[] | .state]' >got
diff got - <<'Y' || wrong "the masks are not where they belong"
["postgres","postgres:16","*** (before)","*** (before)"]
["postgres","postgres:16","plum-orchard-7","ann"]
Y
