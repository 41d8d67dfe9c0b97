# helmfile has variables that change which releases there are, and what they render. hull follows them, or refuses.
settings app
echo 'releases: [{name: {{ "templated" }}, chart: ./app}]' >helmfile.yaml
HELMFILE_RENDER_YAML=true like_helmfile

echo 'releases: [{name: child, chart: ./app}]' >child.yaml
printf 'helmfiles: [child.yaml]\nreleases: [{name: parent, chart: ./app}]\n' >helmfile.yaml
like_helmfile -l name=parent
HELMFILE_EXPERIMENTAL=explicit-selector-inheritance like_helmfile -l name=parent
grep -q child ours.yaml || wrong "the child has inherited the selector"

echo 'releases: [{name: {{ exec "echo" (list "ran") | trim }}, chart: ./app}]' >command.yaml.gotmpl
setup hull stack list -f command.yaml.gotmpl
for variable in HELMFILE_DISABLE_INSECURE_FEATURES=true HELMFILE_GO_YAML_V3=false; do
  ! env $variable hull stack apply -f command.yaml.gotmpl 2>log && grep -q "${variable%=*}" log || wrong "$variable is passed over: $(cat log)"
done
! kubectl get configmap/ran || wrong "a release was installed"
