# An uninstall leaves a claim behind, and keeps a Secret for some other reason: the record is outdated, or the Secret is marked keep.
# The release is installed again without the claim and the mark. Its next uninstall must still leave the claim's password.
chart app
cat >app/templates/all.yaml <<'Y'
{apiVersion: v1, kind: ConfigMap, metadata: {name: "{{ .Release.Name }}"}}
---
apiVersion: v1
kind: Secret
metadata:
  name: "{{ .Release.Name }}"
  annotations:
    {{ if .Values.hook }}helm.sh/hook: pre-install{{ end }}
    {{ if .Values.keep }}helm.sh/resource-policy: keep{{ end }}
stringData: {password: c0rrect-h0rse-battery}
{{ if .Values.claim }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: "{{ .Release.Name }}"}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
{{ end }}
Y
# again NAME KEEP-HISTORY [flags]
again() {
  setup hull uninstall "$1" --keep-history="$2"
  setup hull upgrade "$1" ./app --install --take-ownership --reset-values --no-wait "${@:3}"
  setup hull uninstall "$1"
  kubectl get "pvc/$1" "secret/$1" || lost+=" $1"
}
lost=
for history in false true; do
  setup hull install "outdated-$history" ./app --set claim=true,hook=true --no-wait
  echo "{apiVersion: v1, kind: ConfigMap, metadata: {name: outdated-$history}, data: {a: b}}" | argo_sync shop /ConfigMap "outdated-$history"
  again "outdated-$history" $history --set hook=true

  setup hull install "marked-$history" ./app --set claim=true,keep=true --no-wait
  again "marked-$history" $history
done
[ -z "$lost" ] || wrong "these claims have lost their password:$lost"
