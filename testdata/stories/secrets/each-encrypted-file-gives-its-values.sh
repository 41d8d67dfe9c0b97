# sops writes YAML, JSON, or one text. Under -f, in a profile and in a helmfile, each gives the values of the plain file.
settings app
package own; mkdir own/profiles
printf 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\ndata:\n  word: ${values.word}\n' >own/templates/all.yaml
for file in a.yaml a.json a.yaml.enc a.yaml.gotmpl; do
  echo '{"word": "plum-orchard-7", "list": [1, true]}' >$file; encrypt $file
  hull values ./app -f $file -o json | jq -e '. == {word: "plum-orchard-7", list: [1, true]}' || wrong "-f $file"
  for field in values secrets; do
    echo "releases: [{name: app, chart: ./app, $field: [$file]}]" >helmfile.yaml
    hull stack template | grep -q plum-orchard-7 || wrong "$file under $field"
    hull stack plan >shown && ! grep plum-orchard-7 shown || wrong "the plan of $file under $field"
  done
done
cp a.yaml own/profiles/live.yaml
hull template ./own --profile live | grep -q plum-orchard-7 || wrong "the profile"
hull plan ./own --profile live >shown && ! grep plum-orchard-7 shown || wrong "the profile's plan"
echo 'word: none' >own/values.yaml
SOPS_AGE_KEY_FILE=/dev/null hull lint ./own || wrong "lint needs the key"
setup hull package ./own
! hull template own-1.0.0.tgz --profile live || wrong "an archive has been decrypted with the user's key"
