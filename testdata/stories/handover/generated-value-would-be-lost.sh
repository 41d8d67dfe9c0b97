# The receiver would replace a generated value: by a fixed one, by none, or by a new certificate. hull refuses before any write.
. "$CASES/handover.bash"
cat >old/templates/db.yaml <<'Y'
{{ $old := lookup "v1" "Secret" .Release.Namespace "db" }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data: {password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 16 | b64enc }}{{ end }} }
Y
releases old; setup hull stack apply
releases 'old, values: [{a: b}]'; setup hull stack apply
password=$(field secret/db .data.password)
refused() { ! hull stack apply 2>said && grep -q "$1" said && ! installed new && installed old || wrong "$(cat said)"; }
releases 'old, installed: false' new
secret db '"changeme"' >new/templates/db.yaml; refused 'would lose the generated value in data.password'
secret db '"x"' | sed s/password/user/ >new/templates/db.yaml; refused data.password

secret db .Values.password >new/templates/db.yaml
secret tls '(genCA "ca" 1).Cert' | tee old/templates/tls.yaml >new/templates/tls.yaml
releases old; setup hull stack apply
releases 'old, installed: false' "new, values: [{password: '$(base64 -d <<<"$password")'}]"
refused Secret/tls
setup kubectl delete secret/tls
hull stack apply && is secret/db .data.password "$password" || wrong "the password cannot be given as a value"

hook() { secret hooked "$1" | sed 's/name: "hooked"/&, annotations: {helm.sh\/hook: "pre-install,pre-upgrade"}/'; }
settings third; hook 'randAlphaNum 16' >third/templates/hooked.yaml
releases third; setup hull stack apply
rm -r old; settings old; hook '"changeme"' >old/templates/hooked.yaml; releases 'third, installed: false' old
! hull stack apply 2>said && grep -q 'Secret/hooked moves here' said || wrong "a hook's password is lost: $(cat said)"
