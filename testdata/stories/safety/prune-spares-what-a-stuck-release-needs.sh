# Three releases leave the file. The one on top cannot be uninstalled, so what it needs stays, even through another.
settings app; settings stuck
job fail '"helm.sh/hook": pre-delete' 'backoffLimit: 0' broken:1 >stuck/templates/job.yaml
cat >helmfile.yaml <<'Y'
releases:
- {name: rest, chart: ./app}
- {name: alone, chart: ./app}
- {name: zone, chart: ./app}
- {name: middle, chart: ./app}
- {name: api, chart: ./stuck}
Y
setup hull stack apply --name "$NS"
# Needs that come later are recorded too, though they change no object.
sed -i 's|middle, chart: ./app|&, needs: [zone]|; s|./stuck|&, needs: [middle]|' helmfile.yaml
setup hull stack apply --name "$NS"
echo 'releases: [{name: rest, chart: ./app}]' >helmfile.yaml
setup status_is 1 hull stack apply --name "$NS" --prune --yes
kubectl get configmap/zone configmap/middle || wrong "what the stuck release needs is gone"
! kubectl get configmap/alone || wrong "a release that nothing needs was not pruned"

# A file of state values that a failed command has left blank decides nothing.
echo >state.yaml; printf 'values: [state.yaml]\n---\nreleases: []\n' >helmfile.yaml
! hull stack apply --name "$NS" --prune --yes && kubectl get configmap/rest || wrong "a blank file has let a release be pruned"
