#!/usr/bin/env bash
# Installs a package, changes both it and the cluster, and has hull find and undo the drift.
# It needs hull and kubectl on PATH and KUBECONFIG set, which `make demo` sees to.
set -euo pipefail
source "$(dirname "$0")/throwaway.sh"

step() { printf '\n# %s\n' "$1"; }

fail() {
	echo "demo: $1" >&2
	exit 1
}

# run shows a command and runs it. What it printed stays in the file "output".
run() {
	printf '$ %s\n' "$1"
	bash -c "$1" | tee output || fail "that command failed"
}

printed() { grep -qF -- "$1" output || fail "that should have printed: $1"; }

service() { kubectl get service/web -o "jsonpath=$1"; }

step "Install the example package."
run "hull install ./web"
printed "Installed web"
identity=$(service '{.metadata.uid} {.spec.clusterIP}')

step "Change the package, and do not apply it yet."
run "sed -i.old 's/Hello from hull/Hello again/' web/values.yaml"

step "Meanwhile, someone changes the Service's port by hand."
run "kubectl patch service/web --type=json -p '[{\"op\": \"replace\", \"path\": \"/spec/ports/0/port\", \"value\": 9090}]'"

step "hull tells the two apart, and knows which tool made the edit."
run "hull drift ./web -o wide"
printed "kubectl-patch"
printed "1 cluster-drift, 1 pending-apply, 0 orphan, 0 missing, 0 to-create."

step "Undo the edit. The Service keeps its UID and its cluster IP."
run "hull reconcile web"
[[ $(service '{.spec.ports[*].port}') == 8080 ]] || fail "the port is not back at 8080"
[[ $(service '{.metadata.uid} {.spec.clusterIP}') == "$identity" ]] || fail "the Service was replaced"

step "Only the change to the package is left."
run "hull drift ./web"
printed "0 cluster-drift, 1 pending-apply, 0 orphan, 0 missing, 0 to-create."

step "Apply it, and all three agree."
run "hull upgrade ./web"
run "hull drift ./web --detailed-exitcode"

step "Clean up."
run "hull uninstall web"
left=$(kubectl get deployment/web service/web configmap/web --ignore-not-found -o name)
[[ -z $left ]] || fail "the uninstall left $left"
