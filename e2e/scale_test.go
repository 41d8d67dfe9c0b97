package e2e

import (
	"net/http"
	"strings"
	"testing"
)

const thousandObjects = `
$each: ${until 250}
$yield:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: "app-${$item}"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: "app-${$item}"}, data: {level: info}}
  - apiVersion: v1
    kind: Service
    metadata: {name: "app-${$item}"}
    spec: {selector: {app: "app-${$item}"}, ports: [{port: 80}]}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: "app-${$item}"}
    spec:
      replicas: 0
      selector: {matchLabels: {app: "app-${$item}"}}
      template:
        metadata: {labels: {app: "app-${$item}"}}
        spec: {containers: [{name: app, image: "app:1"}]}
`

// It is not parallel, since other tests' rollouts would queue behind its Deployments.
func TestDriftOfAThousandObjectsTakesFewReads(t *testing.T) {
	term := newTerminal(t)
	term.write("large/hull.yaml", "apiVersion: hull/v1\nname: large\nversion: 1.0.0\n")
	term.write("large/templates/all.yaml", thousandObjects)
	if created := strings.Count(term.run("hull", "install", "./large", "--no-wait"), "created"); created != 1000 {
		t.Fatalf("the install created %d objects", created)
	}
	term.run("bash", "-ec", `
		kubectl patch configmap/app-17 -p '{"data": {"level": "debug"}}'
		kubectl set image deployment/app-249 app=app:2
		kubectl delete service/app-100
		kubectl create serviceaccount reader
		kubectl create role reader --verb=get,list --resource=secrets,serviceaccounts,configmaps,services,deployments,horizontalpodautoscalers
		kubectl create rolebinding reader --role=reader --serviceaccount=$NS:reader
		until kubectl auth can-i list secrets --as=system:serviceaccount:$NS:reader; do sleep 0.1; done
		rm -rf ~/.cache`)

	token := strings.TrimSpace(term.run("kubectl", "create", "token", "reader"))
	// The cluster-wide scripts come next, and must not find this release.
	defer term.run("kubectl", "delete", "secret/hull.release.large", "--kubeconfig", term.cluster.Kubeconfig, "-n", term.namespace)
	proxy := term.proxy()
	term.connect(proxy.Kubeconfig, token)

	report := term.run("hull", "drift", "./large")
	if !strings.HasSuffix(report, "\n2 cluster-drift, 0 pending-apply, 0 orphan, 1 missing, 0 to-create.\n") {
		t.Errorf("the report is:\n%s", report)
	}
	requests := proxy.Requests()
	t.Logf("%d requests", len(requests))
	if len(requests) == 0 || len(requests) >= 30 {
		t.Errorf("drift took %d requests: %v", len(requests), requests)
	}
	for _, request := range requests {
		if request.Method != http.MethodGet || request.Query.Has("watch") {
			t.Errorf("neither a get nor a list: %v", request)
		}
	}
}
