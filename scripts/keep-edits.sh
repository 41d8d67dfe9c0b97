#!/usr/bin/env bash
# keep-edits.sh FOLDER holds `hull drift -o values` to each chart in a folder. FOLDER/NAME.values.yaml is optional.
#
# It installs the chart with Helm, scales its last workload, gives that workload's image another tag wherever it runs,
# and asks for the values that keep this. Helm is the judge: its forced upgrade with them must leave both edits.
set -euo pipefail
charts=$(cd "$1" && pwd)
source "$(dirname "$0")/throwaway.sh"

field() { kubectl get "$1" -n "$name" -o "jsonpath={$2}"; }
container='.spec.template.spec.containers[-1]'

for chart in "$charts"/*/; do
	chart=${chart%/}
	name=${chart##*/}
	values=()
	if [[ -f $chart.values.yaml ]]; then values=(-f "$chart.values.yaml"); fi
	helm install "$name" "$chart" -n "$name" --create-namespace --no-hooks "${values[@]}" >/dev/null
	workloads=$(kubectl get deployments,statefulsets -n "$name" -o name)
	last=${workloads##*$'\n'}
	old=$(field "$last" "$container.image")
	new=${old%@*}1
	kubectl scale "$last" -n "$name" --replicas=4 >/dev/null
	for workload in $workloads; do
		if [[ $(field "$workload" "$container.image") == "$old" ]]; then
			kubectl set image "$workload" -n "$name" "$(field "$workload" "$container.name")=$new" >/dev/null
		fi
	done

	hull drift "$name" "$chart" -n "$name" -o values >keep.yaml 2>said || { cat said; exit 1; }
	helm upgrade "$name" "$chart" -n "$name" --no-hooks --force-conflicts --reuse-values -f keep.yaml >/dev/null
	if [[ "$(field "$last" .spec.replicas) $(field "$last" "$container.image")" != "4 $new" ]]; then
		echo "FAIL $name: these values do not keep the edits of $last"
		cat said keep.yaml
		exit 1
	fi
	echo "ok   $name: $(grep -c 'these values also' said || true) side effects"
	helm uninstall "$name" -n "$name" --no-hooks >/dev/null
done
