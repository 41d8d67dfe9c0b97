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
[ "$(hull list -o json | jq length)" = 0 ] || wrong "something was installed"
