# Ciphertext can part from its file: by a merge, a copied line, or a template that reads the file. None of it is applied.
settings app
echo 'password: plum-orchard-7' >secrets.yaml; encrypt secrets.yaml
head -n 1 secrets.yaml >copied.yaml
{ echo '<<<<<<< ours'; cat secrets.yaml; printf '=======\n>>>>>>> theirs\n'; } >conflict.yaml
echo "{{ readFile \"secrets.yaml\" | fromYaml | get \"password\" | dict \"password\" | toYaml }}" >read.yaml.gotmpl
echo 'releases: [{name: app, chart: ./app, values: [read.yaml.gotmpl]}]' >helmfile.yaml
package own; cp secrets.yaml own/values.yaml
refused() { ! "$@" 2>log && grep -q SOPS log || wrong "$*: $(cat log)"; }
refused hull install ./app -f copied.yaml
refused hull install ./app -f conflict.yaml
refused hull install ./app --set-literal "password=$(cut -d' ' -f2 copied.yaml)"
refused hull stack apply
refused hull install ./own
# A template can respell it, or miss it and take the chart's default.
chart url; printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: url}\ndata: {q: "{{ .Values.password | urlquery }}"}\n' >url/templates/all.yaml
sed 's/^/  /;1i db:' secrets.yaml >pasted.yaml
cp secrets.yaml twice.yaml.enc; setup sops encrypt --age "$(age-keygen -y "$SOPS_AGE_KEY_FILE")" --input-type binary --in-place twice.yaml.enc
echo 'password: plum-orchard-7' >text.enc; encrypt text.enc; cp text.enc text.json
for command in install template; do
  refused hull $command ./url --set-literal "password=$(cut -d' ' -f2 copied.yaml)"
  for file in pasted.yaml twice.yaml.enc text.json; do refused hull $command ./url -f $file; done
done
[ "$(hull list -o json | jq length)" = 0 ] || wrong "something was installed"
