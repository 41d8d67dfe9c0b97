# Prints how long the page takes to load, and the median time from an edit until the page shows it.
"$HULL" watch -A >/dev/null 2>watch.log &
watcher=$!
trap 'kill $watcher; wait $watcher' EXIT
until page=$(grep -o 'http://[^/]*' watch.log) && curl -sf "$page/readyz" >/dev/null; do sleep 0.5; done
sleep 2
curl -s -o /dev/null -w 'figure %{time_total}\n' "$page/" >&2
for n in 1 2 3 4 5; do
	kubectl label "deployment/r$n-0" -n "fleet-$((n + 1))" edited=yes >/dev/null
	start=$EPOCHREALTIME
	until curl -s "$page/?show=drift" | grep -q ">r$n<"; do sleep 0.01; done
	echo "$start $EPOCHREALTIME"
	kubectl label "deployment/r$n-0" -n "fleet-$((n + 1))" edited- >/dev/null
done | awk '{ print $2 - $1 }' | sort -n | sed -n '3s/^/figure /p' >&2
