# The lines that end an install, an upgrade, a rollback or a plan are pasted into a shell that leads to no cluster. Each does what it says.
chart app; workload Deployment app '{{ .Values.image }}' >app/templates/app.yaml
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: conf}, data: {edited: a}}' >app/templates/conf.yaml
runs() { is deployment/app ..image "$1" || wrong "$2 does not lead to $1"; }

offering install app ./app --set image=broken --no-atomic --timeout 2s
pasting 'hull uninstall .*'
! kubectl get deployment/app || wrong "the failed install is still there"

setup hull install app ./app --set image=app:1
offering plan app ./app --set image=app:2 --out 'the plan'
pasting 'hull apply .*'
runs app:2 "the saved plan"

setup kubectl patch configmap/conf -p '{"data": {"edited": "b"}}'
offering upgrade app ./app --set image=broken --no-atomic --timeout 2s --ignore data.edited
pasting 'hull rollback .*'
runs app:2 "the rollback after a failure"

setup status_is 1 hull upgrade app ./app --set image=broken --timeout 2s --ignore data.edited
offering rollback app --ignore data.edited
pasting '(?<=further back: ).*'
is configmap/conf .data.edited b || wrong "an offered rollback has undone an ignored edit"
hull history app | tail -n 1 | grep -q deployed || wrong "the rollback further back has made no revision"

chart noted
echo '{apiVersion: v1, kind: Secret, metadata: {name: noted}, stringData: {password: c0rrect-h0rse-battery}}' >noted/templates/all.yaml
echo 'Log in with c0rrect-h0rse-battery.' >noted/templates/NOTES.txt
offering install noted ./noted
pasting 'hull get notes .*'
grep -q c0rrect-h0rse-battery pasted || wrong "the notes are not shown"
