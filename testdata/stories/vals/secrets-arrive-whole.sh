# A secret keeps every character on its way through vals and YAML, and may be the login of a git address.
chart app
echo '{apiVersion: v1, kind: Secret, metadata: {name: web}, data: {text: {{ index .Values.list 0 | b64enc | quote }} }}' >app/templates/all.yaml
echo 'releases: [{name: web, chart: ./app, values: [{list: ["ref+file://text"]}]}]' >helmfile.yaml
for text in '' ' a\nb' 'a\r\nb\r\n' 'a \n\n' 'null' '1e3' 'no' '2024-01-01' '<a&b> é' 'ref+echo://again' '{{ a }}' '\na' '\n a\n'; do
  printf "$text" >text
  hull stack template 2>&1 | grep -qF "\"$(base64 <text)\"" || wrong "'$text' arrives as: $(hull stack template 2>&1)"
done

settings app
setup git init -q -b main platform
echo 'pin: ref+envsubst://$PIN' >platform/secrets.yaml && encrypt platform/secrets.yaml
echo 'plain: shown' >platform/values.yaml
setup git -C platform add -A
setup git -C platform -c user.name=a -c user.email=a@example.com commit -qm first
setup git -C platform update-server-info
port=$(free_port)
background python3 -m http.server "$port" --bind 127.0.0.1 -d platform >/dev/null 2>&1
setup await 20 git ls-remote "http://127.0.0.1:$port/.git"
cat >helmfile.yaml.gotmpl <<Y
{{ \$git := printf "git::http://me:%s@127.0.0.1:$port/.git" (fetchSecretValue "ref+envsubst://\$TOKEN") }}
releases: [{name: web, chart: ./app, values: ["{{ \$git }}@values.yaml"], secrets: ["{{ \$git }}@secrets.yaml"]}]
Y
rm helmfile.yaml
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: web}, data: {{ toJson .Values }} }' >app/templates/all.yaml
export TOKEN=fig-harbour-3 PIN=plum-orchard-7
setup hull stack apply >said 2>&1
is configmap/web .data.pin $PIN || wrong "an address in an encrypted file is not resolved"
setup kubectl patch configmap web -p '{"data": {"pin": "a", "plain": "b"}}' >/dev/null
hull stack drift >>said 2>&1
grep -q shown said && ! grep -E 'plum|fig-' said || wrong "not just the secrets are masked: $(cat said)"
