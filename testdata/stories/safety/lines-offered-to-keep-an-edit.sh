# The upgrade in the comment of drift -o values and -o patch is pasted into a shell that leads to no cluster. It records the edit.
chart app; echo 'replicas: 1' >app/values.yaml
workload Deployment '{{ .Release.Name }}' app:1 'replicas: {{ .Values.replicas }}' >app/templates/app.yaml
for installer in hull helm; do
  for format in values patch; do
    name=$installer-$format
    setup $installer install $name ./app
    setup kubectl scale deployment/$name --replicas=3
    offering drift $name ./app -o $format
    cp said THIS_FILE
    pasting '(hull|helm) upgrade .*'
    hull drift $name ./app --detailed-exitcode && is deployment/$name .spec.replicas 3 || wrong "$installer, -o $format: the edit is not kept"
  done
done
