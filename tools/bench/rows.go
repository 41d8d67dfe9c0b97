package main

// A row is one piece of work, done by hull and by its peer. Each is a bash
// script, run in a copy of work/. $RUN counts a script's runs from 1, and
// $APPS is 250 times the scale.
type row struct {
	name string
	// setup runs once, and is not timed. It may rely on the rows before it.
	setup      string
	hull, peer string
	// runs is how often each side runs. The median counts.
	runs int
	// faster is how many times faster than its peer hull must be.
	faster float64
	// cluster says that the work touches the cluster, and far that it is also measured over a slow network.
	cluster, far bool
	// scales says that it is also measured at ten times the size.
	scales bool
	// maxRequests, maxMB and maxShare, which is hull's memory over the peer's, are zero where there is no limit.
	maxRequests, maxMB int
	maxShare           float64
	// figures are for a script whose running time means nothing. It prints each on standard error, after the word "figure".
	figures []figure
}

type figure struct {
	name  string
	limit float64
}

const (
	hullRelease = `hull upgrade --install apps package -n hull-1 --create-namespace --no-wait --set apps=$APPS`
	helmRelease = `helm status apps -n helm-1 >/dev/null 2>&1 || helm install apps chart -n helm-1 --create-namespace --set apps=$APPS`
)

var rows = []row{
	{
		name: "Render 250 apps", runs: 15, faster: 2, scales: true,
		hull: `hull template apps package --set apps=$APPS`,
		peer: `helm template apps chart --set apps=$APPS`,
	},
	{
		name: "Render the same chart", runs: 15, faster: 1,
		hull: `hull template apps chart --set apps=$APPS`,
		peer: `helm template apps chart --set apps=$APPS`,
	},
	{
		name: "Compare two files of 1,250 apps", runs: 5, faster: 3, maxShare: 1, scales: true,
		setup: `for tag in v1 v2; do hull template apps package --set apps=$((5 * APPS)),tag=$tag >$tag.yaml; done`,
		hull:  `datadiff v1.yaml v2.yaml --exit-zero`,
		peer:  `dyff between v1.yaml v2.yaml`,
	},
	{
		name: "Compare two files of 8 MB", runs: 3, faster: 4, maxMB: 300,
		setup: `for tag in v1 v2; do hull template apps package --set apps=$((32 * APPS)),tag=$tag >$tag.yaml; done`,
		hull:  `datadiff v1.yaml v2.yaml --exit-zero`,
		peer:  `dyff between v1.yaml v2.yaml`,
	},
	{
		name: "stack template, 50 releases", runs: 3, faster: 8, scales: true,
		hull: `STACK=a hull stack template`,
		peer: `STACK=a helmfile template`,
	},
	{
		name: "Install 250 apps", runs: 3, faster: 1.3, cluster: true, far: true,
		setup: `for namespace in {hull,helm}-{1,2,3}; do kubectl create namespace $namespace; done`,
		hull:  `hull install apps package -n hull-$RUN --no-wait --set apps=$APPS`,
		peer:  `helm install apps chart -n helm-$RUN --set apps=$APPS`,
	},
	{
		name: "Three-way drift of 250 apps", runs: 3, faster: 20, maxRequests: 29, maxMB: 150, cluster: true, far: true, scales: true,
		setup: hullRelease + `; [ -z "$PEERS" ] || ` + helmRelease,
		hull:  `hull drift package -r apps -n hull-1 --detailed-exitcode`,
		peer:  `helm get manifest apps -n helm-1 | kubectl diff --server-side --concurrency 16 -n helm-1 -f - || [ $? = 1 ]`,
	},
	{
		name: "Upgrade with nothing changed", runs: 3, faster: 15, cluster: true,
		setup: hullRelease + "; " + helmRelease,
		hull:  `hull upgrade apps package -n hull-1 --no-wait --set apps=$APPS`,
		peer:  `helm upgrade apps chart -n helm-1 --set apps=$APPS`,
	},
	{
		name: "Upgrade the 250 images", runs: 3, faster: 4, cluster: true,
		setup: hullRelease + "; " + helmRelease,
		hull:  `hull upgrade apps package -n hull-1 --no-wait --set apps=$APPS,tag=v1.$RUN`,
		peer:  `helm upgrade apps chart -n helm-1 --set apps=$APPS,tag=v1.$RUN`,
	},
	controllerRow("package"),
	controllerRow("chart"),
	{
		name: "Drift of 100 Helm releases", runs: 1, faster: 50, cluster: true,
		setup: `kubectl get namespace helm-chart || ` + helmsReleases("helm-chart"),
		hull:  `hull drift --all -n helm-chart --detailed-exitcode`,
		peer:  `seq 100 | xargs -P4 -I{} sh -c 'helm get manifest r{} -n helm-chart | kubectl diff -n helm-chart -f - || [ $? = 1 ]'`,
	},
	{
		name: "stack apply, 50 new releases", runs: 1, faster: 2, cluster: true,
		setup: `kubectl create namespace hull-stack; kubectl create namespace helm-stack`,
		hull:  hullStack, peer: helmStack,
	},
	{name: "stack apply, nothing changed", runs: 1, faster: 15, cluster: true, hull: hullStack, peer: helmStack},
	{
		name: "stack drift, 50 releases", runs: 3, faster: 8, cluster: true,
		hull: `STACK=helm-stack hull stack drift --detailed-exitcode`,
		peer: `STACK=helm-stack helmfile template --args --no-hooks |
			kubectl diff --server-side --force-conflicts -n helm-stack -f - || [ $? = 1 ]`,
	},
	{
		name: "100 waiting HullReleases", runs: 1, cluster: true, figures: []figure{{"requests a second", 20}},
		setup: `hull controller install-crd; kubectl create namespace waiting; ` +
			hullReleases("waiting", "100", "package: stuck, timeout: 9m"),
		hull: `. ./waiting.sh`,
	},
}

// fleetRows have a cluster of their own, since two of them read all of it.
var fleetRows = []row{
	{
		name: "drift of 60 records of 2 MB, their objects absent", runs: 1, maxMB: 300, cluster: true,
		setup: `kubectl create namespace large; helm install first "${LARGE_CHART:-heavy}" -n large --set schemas=3 --no-hooks
			kubectl get secrets -n large -l owner=helm -o json | "$BENCH" -records 1 $(seq -f 'large%g' 60) >records.json
			helm uninstall first -n large --no-hooks; kubectl delete crds --all; kubectl create -f records.json`,
		hull: `hull drift -A`,
	},
	{
		name: "drift -A of the fleet", runs: 1, faster: 50, maxMB: 300, cluster: true, setup: fleet,
		hull: `hull drift -A --detailed-exitcode`,
		peer: `seq 300 | xargs -P4 -I{} sh -c 'ns=fleet-$(({} % 100 + 1))
			helm get manifest r{} -n $ns | kubectl diff -n $ns -f - || [ $? = 1 ]'`,
	},
	{
		name: "list -A of the fleet", runs: 3, faster: 2, maxShare: 0.5, cluster: true, setup: fleet,
		hull: `hull list -A`, peer: `helm list -A --max 0`,
	},
	{
		name: "A small install and uninstall beside the Secrets", runs: 3, maxShare: 1.5, cluster: true, setup: fleet,
		hull: `hull install small heavy -n crowded --no-wait; hull uninstall small -n crowded`,
		peer: `hull install small heavy -n default --no-wait; hull uninstall small -n default`,
	},
	{
		name: "watch on the fleet", runs: 1, maxMB: 300, cluster: true, setup: fleet, hull: `. ./watch.sh`,
		figures: []figure{{"s to load the page", 1}, {"s from an edit to the page", 1}},
	},
}

const (
	fleet     = `kubectl delete secrets -n large -l owner=helm --wait=false; . ./fleet.sh`
	hullStack = `STACK=hull-stack hull stack apply`
	helmStack = `STACK=helm-stack helmfile sync --concurrency 4`
)

func controllerRow(source string) row {
	namespace := "controlled-" + source
	return row{
		name: "Controller, 100 new releases of a " + source, runs: 1, faster: 2.5, maxMB: 150, cluster: true, scales: source == "package",
		setup: `hull controller install-crd; kubectl create namespace ` + namespace + "; " + hullReleases(namespace,
			"$((APPS * 2 / 5))", "package: "+source),
		// It ends when each release has been seen deployed once.
		hull: `"$HULL" controller run --package-root . --watch-namespace ` + namespace + ` & controller=$!
			declare -A deployed
			while [ ${#deployed[@]} -lt $((APPS * 2 / 5)) ] && read -r name phase; do
				[ "$phase" != Deployed ] || deployed[$name]=1
			done < <(exec kubectl get hullreleases -n ` + namespace + ` --watch --no-headers \
				-o custom-columns=:.metadata.name,:.status.phase)
			kill $! $controller; wait $controller`,
		peer: helmsReleases("helm-" + source),
	}
}

func hullReleases(namespace, count, spec string) string {
	return `for i in $(seq ` + count + `); do
		echo "{apiVersion: hull.dev/v1, kind: HullRelease, metadata: {name: r$i}, spec: {` + spec + `}}"; echo ---; done |
		kubectl create -n ` + namespace + ` -f -`
}

func helmsReleases(namespace string) string {
	return `{ kubectl create namespace ` + namespace + `; seq 100 | xargs -P4 -I{} helm install r{} chart -n ` + namespace + `; }`
}
