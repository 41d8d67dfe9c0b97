# Fills the cluster, once: 300 Helm releases of 20 objects and ten revisions in 100 namespaces, beside 100 MB of other Secrets.
kubectl get namespace crowded 2>/dev/null && exit
# A record holds its chart's files, which in public charts take tens of kilobytes even compressed.
cp -r heavy fleet
head -c 20000 /dev/urandom >fleet/ballast
for n in $(seq 100); do kubectl create namespace "fleet-$n"; done
seq 300 | xargs -P3 -I{} sh -c 'helm install r{} fleet -n fleet-$(({} % 100 + 1))'
for n in $(seq 100); do
	kubectl get secrets -n "fleet-$n" -l owner=helm -o json | "$BENCH" -records 10 >records.json
	kubectl delete secrets -n "fleet-$n" -l owner=helm --wait=false
	kubectl create -f records.json
done
kubectl create namespace crowded
head -c 800000 /dev/urandom >filler
for n in $(seq 125); do kubectl create secret generic "other-$n" -n crowded --from-file filler; done
