# hull has deployed a release at one target, and a variable or a later part of the file now names another.
# It makes no second copy in silence, and the lines that it offers get the user out.
settings app
namespace "$NS-b"
context first "$NS"; context later "$NS-b"
echo 'releases: [{name: web, chart: ./app}]' >helmfile.yaml
setup hull stack apply
for variable in HELMFILE_KUBE_CONTEXT=later "HELMFILE_NAMESPACE=$NS-b"; do
  ! env "$variable" hull stack apply 2>log && grep -q 'hull uninstall web' log || wrong "$variable is not stopped: $(cat log)"
  ! kubectl get configmap/web -n "$NS-b" || wrong "$variable has made a second copy"
done
setup hull stack apply $(sed -n 's/.*run this once with //p' log)
HELMFILE_KUBE_CONTEXT=later hull stack apply || wrong "a release that is at both targets is stopped"

printf 'environments: {default: {kubeContext: %s}}\n---\n' first later >parts.yaml
echo 'releases: [{name: parts, chart: ./app}]' >>parts.yaml
setup hull stack apply -f parts.yaml --kube-context first
! hull stack apply -f parts.yaml 2>log || wrong "the later context is not stopped"
setup bash -c "$(grep -o 'hull uninstall parts.*' log)"
hull stack apply -f parts.yaml && kubectl get configmap/parts -n "$NS-b" || wrong "the later part does not count"
! kubectl get configmap/parts || wrong "the old copy is still there"
