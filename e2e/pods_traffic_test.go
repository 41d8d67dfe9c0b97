package e2e

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// siteChart serves its version. It is written as a chart must be to lose no request: a pod gets traffic only once
// it listens, and goes on serving after its deletion until kube-proxy has stopped sending it any.
var siteChart = map[string]string{
	"Chart.yaml":  "apiVersion: v2\nname: site\nversion: 1.0.0\n",
	"values.yaml": "{version: one, probe: /, check: ''}\n",
	"templates/all.yaml": `
apiVersion: v1
kind: Service
metadata: {name: site, labels: {version: "{{ .Values.version }}"}}
spec:
  selector: {app: site}
  ports: [{name: http, port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: site}
spec:
  replicas: 2
  strategy: {rollingUpdate: {maxUnavailable: 0, maxSurge: 2}}
  selector: {matchLabels: {app: site}}
  template:
    metadata: {labels: {app: site}}
    spec:
      terminationGracePeriodSeconds: 6
      containers:
        - name: main
          image: localhost/box:1
          command: [sh, -c, 'printf $VERSION >/index.html; exec httpd -f -h /']
          env: [{name: VERSION, value: "{{ .Values.version }}"}]
          readinessProbe: {httpGet: {path: "{{ .Values.probe }}", port: 80}, periodSeconds: 1, timeoutSeconds: 10}
          lifecycle: {preStop: {exec: {command: [sleep, "5"]}}}
{{- with .Values.check }}
---
apiVersion: batch/v1
kind: Job
metadata: {name: check, annotations: {helm.sh/hook: post-upgrade, helm.sh/hook-delete-policy: hook-failed}}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "localhost/box:1", command: [sh, -c, {{ quote . }}]}]
{{- end }}
`,
}

func TestPodsDropNoRequest(t *testing.T) {
	needPods(t)
	t.Parallel()
	term := newTerminal(t)
	term.writeChart("site", siteChart)
	term.run("hull", "install", "site", "./site")
	address := term.run("kubectl", "get", "service/site", "-o", "jsonpath={.spec.clusterIP}")
	term.await("one", func() string { return answerOf(t.Context(), "http://"+address) })
	clients := sendRequests(t, "http://"+address)

	// ended waits until a step's old pods are gone, since a request is most likely lost as one ends.
	// It then checks that only the given versions answered, and that the first of them still does.
	ended := func(step string, versions ...string) {
		t.Helper()
		term.run("kubectl", "rollout", "status", "deployment/site", "--timeout=2m")
		term.await("["+versions[0]+" "+versions[0]+"]", func() string {
			return "[" + term.run("kubectl", "get", "pods", "-l", "app=site", "-o", "jsonpath={.items[*].spec.containers[0].env[0].value}") + "]"
		})
		answers := clients.take()
		t.Logf("%s: %v", step, answers)
		if got := slices.Sorted(maps.Keys(answers)); !slices.Equal(got, slices.Sorted(slices.Values(versions))) {
			t.Fatalf("%s: the answers must come from %v, and no request may fail", step, versions)
		}
	}
	failsAndIsUndone := func(reason string, flags ...string) {
		t.Helper()
		output, err := term.command("hull", append([]string{"upgrade", "site", "./site"}, flags...)...).CombinedOutput()
		if err == nil || !strings.Contains(string(output), reason) {
			t.Fatalf("the upgrade must fail for %s, but gives %v:\n%s", reason, err, output)
		}
	}

	term.run("hull", "upgrade", "site", "./site", "--set", "version=two")
	ended("an upgrade", "two", "one")

	failsAndIsUndone("Deployment/site", "--set", "version=unready,probe=/absent", "--timeout=8s")
	if events := term.run("kubectl", "events"); !strings.Contains(events, "statuscode: 404") {
		t.Errorf("no pod of the failed upgrade ever ran:\n%s", events)
	}
	ended("an upgrade whose pods are never ready, and its undo", "two")

	// The hook waits for the new pods to answer, so the undo has to replace pods that are serving.
	hook := "until wget -qO- " + address + " | grep three; do sleep 1; done; sleep 1; exit 1"
	failsAndIsUndone("Job/check", "--set", "version=three", "--set", "check="+hook)
	ended("an upgrade whose hook fails, and its undo", "two", "three")

	term.run("kubectl", "set", "env", "deployment/site", "VERSION=edited")
	term.run("kubectl", "patch", "service/site", "-p", `{"spec": {"type": "NodePort", "ports": [{"name": "debug", "port": 81}]}}`)
	ended("a hand edit", "edited", "two")
	term.run("hull", "reconcile", "site")
	ended("a reconcile", "two", "edited")

	// Show that the clients would have noticed.
	term.await(failed, func() string {
		term.run("kubectl", "delete", "pods", "-l", "app=site", "--force")
		return fmt.Sprint(clients.take())
	})
}

// failed starts the answer to a request that failed.
const failed = "failed: "

// answerOf makes a connection of its own, so that each request is routed afresh and none is tried again.
func answerOf(ctx context.Context, url string) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return failed + err.Error()
	}
	client := http.Client{Timeout: 10 * time.Second, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		return failed + err.Error()
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return failed + err.Error()
	}
	return string(body)
}

// traffic counts the answers to a stream of requests.
type traffic struct {
	// underWay is held for reading by each request, so that take can wait for those that have no answer yet.
	underWay sync.RWMutex
	mu       sync.Mutex
	answers  map[string]int
}

// sendRequests starts a request every 20 ms until the test ends, whether or not the one before has its answer.
func sendRequests(t *testing.T, url string) *traffic {
	clients := &traffic{answers: map[string]int{}}
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() {
		for range time.Tick(20 * time.Millisecond) {
			if t.Context().Err() != nil {
				return
			}
			running.Go(func() { clients.send(t.Context(), url) })
		}
	})
	return clients
}

func (tr *traffic) send(ctx context.Context, url string) {
	tr.underWay.RLock()
	defer tr.underWay.RUnlock()
	answer := answerOf(ctx, url)
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.answers[answer]++
}

// take returns how often each answer came since the last call.
func (tr *traffic) take() map[string]int {
	tr.underWay.Lock()
	defer tr.underWay.Unlock()
	answers := tr.answers
	tr.answers = map[string]int{}
	return answers
}
