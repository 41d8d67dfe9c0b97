#!/usr/bin/env bash
# Fills a throwaway cluster with releases of several installers, serves hull watch, and edits something now and then.
# With a file's name, it makes the edits at once, saves a picture of the page there, and ends.
set -euo pipefail
picture=${1:+$(realpath "$1")}
examples=$(realpath "$(dirname "$0")/../examples")
. "$(dirname "$0")/throwaway.sh"

workload() { kubectl create deployment "$2" -n "$1" --image "$2:1.4" --dry-run=client -o yaml; }
echo "Installing a dozen releases ..."
{
	for namespace in storefront payments platform; do kubectl create namespace $namespace; done
	for release in storefront/{web,search} payments/{checkout,ledger}; do hull install "${release#*/}" "$examples/web" -n "${release%/*}" --no-wait; done
	for release in storefront/{catalog,cart} payments/invoices platform/{gateway,mailer}; do helm install "${release#*/}" "$examples/shop" -n "${release%/*}"; done
	hull upgrade web "$examples/web" -n storefront --set image.tag=1.29 --no-wait
	helm upgrade cart "$examples/shop" -n storefront --set replicas=3
	workload platform dns | kubectl apply -f -
	workload platform metrics | kubectl annotate --local -f - -o yaml argocd.argoproj.io/tracking-id=monitoring:apps/Deployment:platform/metrics |
		kubectl apply --field-manager argocd-controller -f -
	workload platform logs | kubectl label --local -f - -o yaml kustomize.toolkit.fluxcd.io/{name=logging,namespace=platform} |
		kubectl apply --server-side --field-manager kustomize-controller -f -
} >/dev/null 2>&1
echo 'accept: [{release: catalog, path: spec.replicas, reason: Winter sale, until: 2099-01-15}, {object: Namespace, reason: Made by the tour}]' >policy.yaml

hull watch -A --everything --policy policy.yaml 2> >(tee watch.log >&2) &
trap 'kill $!; rm -rf "$work"' EXIT

edits=(
	"kubectl scale deployment/web -n storefront --replicas=6"
	"kubectl set env deployment/web -n storefront DEBUG=1"
	"kubectl scale deployment/catalog -n storefront --replicas=4"
	"kubectl set image deployment/invoices -n payments *=invoices:broken"
	"kubectl delete service/gateway -n platform"
	"kubectl create service nodeport back-door -n payments --tcp=22"
)
set -f
if [[ $picture ]]; then
	for edit in "${edits[@]}"; do $edit >/dev/null; done
	sleep 10
	chromium --headless --no-sandbox --hide-scrollbars --user-data-dir="$work/browser" --window-size=1200,860 --timeout=3000 \
		--host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --screenshot="$picture" "$(grep -o 'http://.*' watch.log)" 2>/dev/null
	exit
fi
while true; do
	for edit in "${edits[@]}" "hull reconcile -A --strict --policy policy.yaml --no-wait" "kubectl delete service/back-door -n payments"; do
		sleep 10
		echo "\$ $edit"
		$edit >/dev/null 2>&1 || true
	done
done
