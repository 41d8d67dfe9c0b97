# Prints how many more requests a second the API server gets while 100 HullReleases wait for pods that never get ready.
served() { kubectl get --raw /metrics | awk '/^apiserver_request_total/ { sum += $NF } END { print sum }'; }
rate() {
	before=$(served)
	sleep "$1"
	echo $((($(served) - before) / $1))
}
idle=$(rate 10)
"$HULL" controller run --package-root . --watch-namespace waiting &
controller=$!
trap 'kill $controller; wait $controller; kubectl delete deployments --all -n waiting >/dev/null' EXIT
until [ "$(kubectl get hullreleases -n waiting | grep -c 'waiting for Deployment')" = 100 ]; do sleep 2; done
sleep 45
echo "figure $(($(rate 60) - idle))" >&2
