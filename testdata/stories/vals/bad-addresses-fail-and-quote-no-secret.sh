# An address that gives nothing is an error with its file and line, and vals' own words, which may quote a secret, do not get out.
settings app
printf 'password: plum-orchard-7\nempty: null\n' >store.yaml
echo plum-orchard-7 >text.txt
echo 'releases: [{name: web, chart: ./app, values: [values.yaml]}]' >helmfile.yaml
fails() {
  printf 'first: ref+echo://fine\nsecond: %s\n' "$1" >values.yaml
  status_is 1 hull stack template "${@:3}" >said 2>&1 || wrong "$1 is accepted"
  grep -q "values.yaml:$2" said || wrong "$1 gives: $(cat said)"
  ! grep -q plum said || wrong "the error of $1 quotes the secret: $(cat said)"
}
fails ref+file://absent.yaml '2: ref+file://absent.yaml: vals: .*no such file'
fails ref+file://store.yaml#/password/deeper '2: .*no usable value'
fails ref+file://text.txt#/key '2: .*no usable value'
fails ref+file://ref+file://store.yaml#/password '2: .*nested'
fails 'is ref+file://store.yaml#/empty' '2: .*no value under that key'
fails ref+file://store.yaml#/typo '2: .*no value found'
HELMFILE_DISABLE_INSECURE_FEATURES=true fails ref+EXEC://touch/ran '2: .*INSECURE'
fails ref+exec://touch/ran '.*not trusted' --untrusted
[ ! -e ran ] || wrong "a command was run"
mkdir only && ln -s "$(command -v hull)" only/hull
PATH=$PWD/only hull stack template 2>&1 | grep -q 'vals, which is not installed' || wrong "the lack of vals is not named"

# An address is fetched once for all releases, and not again by the reading with stand-ins.
printf '#!/bin/sh\necho call >>calls; echo quince-meadow-9\n' >count.sh && chmod +x count.sh
echo "pin: ref+exec://$PWD/count.sh" >values.yaml
echo 'releases: [{name: a, chart: ./app, values: [values.yaml]}, {name: b, chart: ./app, values: [values.yaml]}]' >helmfile.yaml
hull stack plan >said 2>&1 || wrong "the plan fails: $(cat said)"
[ "$(wc -l <calls)" = 1 ] || wrong "the command ran $(wc -l <calls) times"
