# ref+ addresses give what they give under helmfile, with the same types, in each place where it resolves them.
settings app
mkdir -p team/values
printf 'db: {password: plum-orchard-7, port: 5432, tls: false, pin: "0042", day: "2024-01-01", word: "yes"}\n' >team/store.yaml
printf -- '-----BEGIN-----\n  indented, {braces}\n\n\tend\n' >team/pem.txt
printf 'merged: 1\nkept: theirs\n' >team/map.yaml
echo 'fromPath: true' >team/values/by-path.yaml
cat >team/values/plain.yaml <<'Y'
# ref+file://absent, in a comment
port: ref+file://store.yaml#/db/port
tls: ref+file://store.yaml#/db/tls
texts: [ref+file://store.yaml#/db/pin, ref+file://store.yaml#/db/day, ref+file://store.yaml#/db/word, yes]
pem: secretref+file://pem.txt
url: postgres://ref+echo://user+:ref+file://store.yaml#/db/password+@db:ref+file://store.yaml#/db/port+/shop
json: '{"a": "ref+echo://one", "b": "ref+echo://two+"}'
nested: ref+file://store.yaml#/db/ref+envsubst://$KEY
short: ref+echo://x
map: {"ref+file://map.yaml": {}, kept: ours, own: 2}
Y
cat >team/values/template.yaml.gotmpl <<'Y'
fetched: {{ fetchSecretValue "ref+file://store.yaml#/db/password" | b64enc }}
unchanged: {{ fetchSecretValue "no address" }}
expanded: {{ .Values.group | expandSecretRefs | toJson }}
state: {{ .Values.address }}
stateIsUnresolved: {{ hasPrefix "ref" .Values.address }}
Y
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: web, namespace: shop}, data: {patched: "ref+echo://in-a-file"}}' >team/patch.yaml
cat >team/helmfile.yaml.gotmpl <<'Y'
environments:
  default: {values: [{address: "ref+echo://from-state", group: {a: "ref+echo://aa", b: ["ref+echo://bb"]}}]}
---
releases:
  - name: web
    namespace: shop
    chart: ../app
    values:
      - values/plain.yaml
      - values/template.yaml.gotmpl
      - ref+echo://values/by-path.yaml
      - {inline: "ref+exec://echo/said", top: {{ fetchSecretValue "ref+echo://at-the-top" }} }
    set:
      - {name: set.number, value: "ref+echo://12"}
      - {name: set.pem, value: "ref+file://pem.txt"}
      - {name: set.list, values: ["ref+echo://aa", plain]}
    setString: [{name: set.text, value: "ref+file://store.yaml#/db/port"}]
Y
echo 'helmfiles: [team/helmfile.yaml.gotmpl]' >helmfile.yaml
export KEY=password
like_helmfile
grep -q 'user:plum-orchard-7@db:5432' ours.yaml || wrong "the addresses were not resolved"

sed -i '/set.pem/d; /setString/d' team/helmfile.yaml.gotmpl # With patches, helmfile splits a flag at its spaces, and drops setString.
echo '    strategicMergePatches: [patch.yaml]' >>team/helmfile.yaml.gotmpl
like_helmfile
grep -q 'patched: "\?in-a-file' ours.yaml || wrong "an address in a patch's file is not resolved"
