#!/usr/bin/env bash
# Has hull catch an upgrade that would make a private Service public, and then find and undo drift.
# It needs hull, helm and kubectl on PATH and KUBECONFIG set, which `make demo` sees to.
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

step "Helm installs a chart, with a value that keeps its Service private."
run "helm install admin ./admin/v1 --set service.type=ClusterIP >/dev/null"

step "The next version reads another key. Helm would upgrade without a word, and hull says what breaks."
run "hull plan admin ./admin/v2 --fail-if dead-value,exposure || echo exit status \$?"
printed "dead-value"
printed "service.spec.type"
printed "exposure"
printed "exit status 2"

step "With the key that hull suggests, the upgrade is safe."
run "hull plan admin ./admin/v2 --reuse-values --set service.spec.type=ClusterIP --fail-if dead-value,exposure >/dev/null && echo safe"

step "Now for drift. Install the example package."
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
run "helm uninstall admin"
run "hull uninstall web"
left=$(kubectl get deployment/web service/web configmap/web --ignore-not-found -o name)
[[ -z $left ]] || fail "the uninstall left $left"
