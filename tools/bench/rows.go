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
	// maxRequests and maxMB are zero where there is no limit, and lighter asks for less memory than the peer's.
	maxRequests, maxMB int
	lighter            bool
}

const (
	hullRelease = `hull upgrade --install apps package -n hull-1 --create-namespace --no-wait --set apps=$APPS`
	helmRelease = `helm status apps -n helm-1 >/dev/null 2>&1 || helm install apps chart -n helm-1 --create-namespace --set apps=$APPS`
)

var rows = []row{
	{
		name: "Render 250 apps", runs: 9, faster: 1.5, scales: true,
		hull: `hull template apps package --set apps=$APPS`,
		peer: `helm template apps chart --set apps=$APPS`,
	},
	{
		name: "Render the same chart", runs: 9, faster: 1,
		hull: `hull template apps chart --set apps=$APPS`,
		peer: `helm template apps chart --set apps=$APPS`,
	},
	{
		name: "Compare two files of 1,250 apps", runs: 5, faster: 3, lighter: true, scales: true,
		setup: `for tag in v1 v2; do hull template apps package --set apps=$((5 * APPS)),tag=$tag >$tag.yaml; done`,
		hull:  `datadiff v1.yaml v2.yaml --exit-zero`,
		peer:  `dyff between v1.yaml v2.yaml`,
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
	{
		name: "Controller, 100 new releases", runs: 1, faster: 2.5, maxMB: 150, cluster: true, scales: true,
		setup: `hull controller install-crd; kubectl create namespace controlled; kubectl create namespace many
			for i in $(seq $((APPS * 2 / 5))); do echo "{apiVersion: hull.dev/v1, kind: HullRelease, metadata: {name: r$i}, spec: {package: package}}"; echo ---; done |
				kubectl create -n controlled -f -`,
		// It ends when each release has been seen deployed once.
		hull: `hull controller run --package-root . --watch-namespace controlled & controller=$!
			declare -A deployed
			while [ ${#deployed[@]} -lt $((APPS * 2 / 5)) ] && read -r name phase; do
				[ "$phase" != Deployed ] || deployed[$name]=1
			done < <(exec kubectl get hullreleases -n controlled --watch --no-headers -o custom-columns=:.metadata.name,:.status.phase)
			kill $! $controller; wait $controller`,
		peer: helmsReleases,
	},
	{
		name: "Drift of 100 Helm releases", runs: 1, faster: 50, cluster: true,
		setup: `kubectl get namespace many || kubectl create namespace many; [ -n "$(helm list -q -n many)" ] || ` + helmsReleases,
		hull:  `hull drift --all -n many --detailed-exitcode`,
		peer:  `seq 100 | xargs -P4 -I{} sh -c 'helm get manifest r{} -n many | kubectl diff -n many -f - || [ $? = 1 ]'`,
	},
}

const helmsReleases = `seq 100 | xargs -P4 -I{} helm install r{} chart -n many`
