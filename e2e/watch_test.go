package e2e

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"hull.dev/hull/internal/sandbox"
)

var (
	watchSeed  = flag.Uint64("watch.seed", 1, "the seed of TestWatchAgreesWithDrift")
	watchRests = flag.Int("watch.rests", 12, "how often TestWatchAgreesWithDrift compares")
)

// watching is a running hull watch.
type watching struct {
	*exec.Cmd
	url string
	// events and log are the files of its standard output and error.
	events, log string
}

func (term *terminal) watch(args ...string) watching {
	term.t.Helper()
	dir := term.t.TempDir()
	w := watching{events: filepath.Join(dir, "events"), log: filepath.Join(dir, "log")}
	w.Cmd = term.command("sh", append([]string{"-c", `exec hull watch "$@" >"$0/events" 2>"$0/log"`, dir}, args...)...)
	term.check(w.Start())
	term.t.Cleanup(func() {
		if _ = w.Wait(); term.t.Failed() { // The end of the test has killed it.
			term.t.Logf("hull watch printed:\n%s%s", contentOf(w.log), contentOf(w.events))
		}
	})
	term.await("http://", func() string { return contentOf(w.log) })
	w.url = regexp.MustCompile(`http://[^/]+`).FindString(contentOf(w.log))
	return w
}

func (w watching) awaitReady(term *terminal) {
	term.t.Helper()
	term.await("ok", func() string { return term.fetch(w.url + "/readyz") })
}

func contentOf(path string) string {
	content, _ := os.ReadFile(path) // It may not be there yet.
	return string(content)
}

func tunable(term *terminal) string {
	chart, err := filepath.Abs("testdata/packages/tunable")
	term.check(err)
	return chart
}

func TestWatchAgreesWithDrift(t *testing.T) {
	t.Parallel()
	term, watcher := newTerminal(t), newTerminal(t)
	watcher.namespace = term.namespace
	proxy, chart := watcher.proxy(), tunable(term)
	term.run("hull", "install", "hull", chart, "--no-wait", "--set", "replicas=0")
	term.run("helm", "install", "helm", chart, "--set", "replicas=0")
	w := watcher.watch("--everything")

	var tooOld atomic.Bool
	proxy.Before(func(r sandbox.Request) (fault sandbox.Fault) {
		if r.Query.Has("watch") && tooOld.Load() {
			fault.Status = http.StatusGone
		}
		return fault
	})
	steps := []string{
		`kubectl patch configmap/$R -p '{"data": {"settings": "'$N'"}}'`,
		`kubectl patch secret/$R -p '{"stringData": {"password": "'$N'"}}'`,
		`kubectl set env deployment/$R DEBUG=$N`,
		`kubectl label --overwrite deployment/$R team=t$N`,
		`kubectl delete configmap/$R`,
		`kubectl delete serviceaccount/$R-extra`,
		`$R upgrade --install $R $CHART --set replicas=0,level=$N,extra=true`,
		`$R upgrade --install $R $CHART --set replicas=0,level=$N`,
		`$R rollback $R`,
		`$R uninstall $R`,
		`hull reconcile $R --strict`,
		`kubectl create configmap loose-$R --from-literal n=$N || kubectl delete configmap/loose-$R`,
		`kubectl create configmap applied --from-literal n=$N --dry-run=client -o yaml | kubectl apply -f -`,
		`kubectl patch configmap/applied -p '{"data": {"n": "edited"}}'`,
	}
	random := rand.New(rand.NewPCG(*watchSeed, 0))
	for range *watchRests {
		if cut := random.IntN(4); cut < 2 { // Half of the cut watches cannot go on from where they were.
			tooOld.Store(cut == 0)
			proxy.CutWatches()
		}
		for range 3 {
			step := fmt.Sprintf("R=%s N=%d CHART=$0; %s", []string{"hull", "helm"}[random.IntN(2)], random.IntN(100), steps[random.IntN(len(steps))])
			t.Log(step, term.command("sh", "-c", step, chart).Run()) // Many fail, since what they name is gone.
		}
		tooOld.Store(false)
		want, _ := term.command("hull", "drift", "--all", "--everything", "-o", "json").Output()
		if !strings.Contains(string(want), `"summary"`) {
			t.Fatalf("hull drift gave no report: %s", want)
		}
		term.await(string(want), func() string { return term.fetch(w.url + "/api/drift") })
	}
	if slices.ContainsFunc(proxy.Requests(), sandbox.Request.IsWrite) {
		t.Error("the watcher wrote to the cluster")
	}
}

func TestWatchSeesNoDriftInARunAndSendsNothingAtRest(t *testing.T) {
	t.Parallel()
	term, watcher := newTerminal(t), newTerminal(t)
	watcher.namespace = term.namespace
	proxy, chart := watcher.proxy(), tunable(term)
	w := watcher.watch("-o", "json")
	w.awaitReady(term)
	for _, tool := range []string{"hull", "helm"} {
		term.run(tool, "install", tool, chart, "--set", "extra=true")
		term.run(tool, "upgrade", tool, chart, "--set", "level=debug,extra=false,replicas=2")
		term.run(tool, "rollback", tool, "1", "--wait")
	}
	term.run("kubectl", "patch", "secret/helm", "-p", `{"stringData": {"password": "pear-orchard-8"}}`)
	term.await("\n", func() string { return contentOf(w.events) })
	if events := contentOf(w.events); strings.Count(events, "\n") != 1 || !strings.Contains(events, `"path":"data.password"`) ||
		regexp.MustCompile("orchard|cGx1bS1v|cGVhci1v").MatchString(events) {
		t.Errorf("the one event must be the masked edit:\n%s", events)
	}

	// Other tests add kinds, which sends the watcher to the server's lists of APIs.
	term.await("[]", func() string {
		proxy.Reset()
		time.Sleep(3 * time.Second)
		term.fetch(w.url + "/")
		return fmt.Sprint(slices.DeleteFunc(proxy.Requests(), func(r sandbox.Request) bool { return !strings.Contains(r.Path, "/namespaces/") }))
	})
}

func TestWatchReportsARunThatDied(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	term.run("hull", "install", "app", tunable(term))
	w := term.watch()
	upgrade := term.command("hull", "upgrade", "app", tunable(term), "--set", "image.tag=slow", "--patch", "paused.yaml")
	term.write("paused.yaml", "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: app}, spec: {minReadySeconds: 500}}")
	term.check(upgrade.Start())
	term.await("500", func() string {
		return term.run("kubectl", "get", "deployment/app", "-o", "jsonpath={.spec.minReadySeconds}")
	})
	term.check(upgrade.Process.Kill())
	_ = upgrade.Wait()
	term.await("(unfinished)  a run has died at revision 2", func() string { return contentOf(w.events) })
}

func TestWatchFollowsANewKindAndOutlastsAFailedRead(t *testing.T) {
	t.Parallel()
	term, watcher := newTerminal(t), newTerminal(t)
	watcher.namespace = term.namespace
	var failing atomic.Bool
	watcher.proxy().Before(func(r sandbox.Request) (fault sandbox.Fault) {
		if strings.Contains(r.Path, "customresourcedefinitions") || failing.Load() && strings.Contains(r.Path, "/gauges") {
			fault.Status = http.StatusForbidden
		}
		return fault
	})
	w := watcher.watch()
	w.awaitReady(term)
	group := term.namespace + ".example"
	term.write("crd.yaml", fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gauges.%[1]s}, spec: {group: %[1]s, scope: Namespaced,
  names: {plural: gauges, kind: Gauge}, versions: [{name: v1, served: true, storage: true,
  schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`, group))
	term.write("gauge.yaml", "---\n{apiVersion: "+group+"/v1, kind: Gauge, metadata: {name: one}, spec: {size: 1}}")
	term.run("sh", "-c", "kubectl create -f crd.yaml && kubectl wait --for=condition=Established -f crd.yaml && hull install gauge gauge.yaml")
	events := func() string { return contentOf(w.events) }
	term.run("kubectl", "patch", "-f", "gauge.yaml", "--type=merge", "-p", `{"spec": {"size": 9}}`)
	term.await("spec.size  1 → 9", events)

	term.await("(unknown)", func() string { // Its watch may not be open yet.
		failing.Store(true)
		term.run("kubectl", "annotate", "--overwrite", "-f", "gauge.yaml", fmt.Sprint("n=", rand.Int()))
		time.Sleep(time.Second)
		failing.Store(false)
		return events()
	})
	term.await("metadata.annotations", func() string { return term.fetch(w.url + "/api/drift") })
	if regexp.MustCompile(`resolved .*spec.size`).MatchString(events()) {
		t.Errorf("what could not be read passes for resolved:\n%s", events())
	}
}

func TestWatchJudgesByThePolicyAsItChanges(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	rule := func(stage string) {
		term.write("policy.yaml", `health: [{apiVersion: v1, kind: ConfigMap, current: "data.stage == '`+stage+`'"}]`)
	}
	term.write("note.yaml", "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: note}, data: {stage: draft}}")
	term.run("hull", "install", "note", "note.yaml")
	rule("final")
	w := term.watch("--policy", "policy.yaml")
	metrics := func() string { return term.fetch(w.url + "/metrics") }
	unready := fmt.Sprintf(`hull_release_unready_objects{namespace=%q,release="note"} `, term.namespace)
	term.await(unready+"1", metrics)
	rule("draft")
	term.await(unready+"0", metrics)
}

func TestWatchShowsAClusterThatIsDownAsStale(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	term.run("hull", "install", "app", tunable(term), "--no-wait")
	proxy, err := term.cluster.Proxy()
	term.check(err)
	t.Cleanup(proxy.Close)
	term.run("bash", "-ec", `kubectl config rename-context "$(kubectl config current-context)" near
		kubectl config view --raw -o 'jsonpath={.clusters[0].cluster.certificate-authority-data}' | base64 -d >ca
		kubectl config set-cluster far --server "$0" --certificate-authority ca
		kubectl config set-context far --cluster far --namespace $NS --user "$(kubectl config get-users | tail -1)"`, proxy.Config.Host)
	w := term.watch("--kube-context", "near", "--kube-context", "far", "--policy", term.policy("accept: []"))
	metrics := func() string { return term.fetch(w.url + "/metrics") }
	term.await(`hull_watch_fresh{context="far"} 1`, metrics)

	proxy.Before(func(sandbox.Request) sandbox.Fault { return sandbox.Fault{Cut: true} })
	proxy.CutWatches()
	term.await(`hull_watch_fresh{context="far"} 0`, metrics)
	term.run("kubectl", "scale", "deployment/app", "--replicas=0")
	term.await(`hull_release_findings{class="cluster-drift",context="near",namespace="`+term.namespace+`",release="app"} 1`, metrics)
	if strings.Contains(metrics(), `class="cluster-drift",context="far"`) {
		t.Errorf("a stale cluster reads as clean:\n%s", metrics())
	}

	proxy.Before(nil)
	term.await("far/"+term.namespace+"/app Deployment/app spec.replicas", func() string { return contentOf(w.events) })
	term.policy("accept: [{path: spec.replicas, reason: Night}]")
	term.await("resolved", func() string { return contentOf(w.events) })
}

func (term *terminal) policy(text string) string {
	term.write("policy.yaml", text+"\n")
	return "policy.yaml"
}

func TestWatchNotifies(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	var mu sync.Mutex
	var posts []string
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		mu.Lock()
		defer mu.Unlock()
		if posts = append(posts, string(body)); len(posts) == 1 {
			w.WriteHeader(http.StatusBadGateway)
		}
	}))
	t.Cleanup(receiver.Close)
	taken := func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(posts[min(len(posts), 1):], "\n")
	}
	term.run("hull", "install", "app", tunable(term), "--no-wait")
	term.run("kubectl", "set", "env", "deployment/app", "A=first-value", "B=second-value")
	term.env = append(term.env, "HULL_NOTIFY="+receiver.URL+"/hook-secret")
	w := term.watch()
	term.await("hull watch has started, and found", taken)
	term.run("kubectl", "patch", "configmap/app", "-p", `{"data": {"settings": "third-value"}}`)
	term.await("ConfigMap/app data.settings by kubectl-patch", taken)
	if strings.Contains(taken(), "-value") || strings.Count(taken(), "\n") != 1 {
		t.Errorf("there must be two messages, with no value:\n%s", taken())
	}
	if log := contentOf(w.log); !strings.Contains(log, "502") || strings.Contains(log, "hook-secret") {
		t.Errorf("the log must name the failure, and not the address:\n%s", log)
	}
}

func TestWatchGuardsItsServer(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	if output, err := term.command("hull", "watch", "--listen", ":0").CombinedOutput(); err == nil ||
		!strings.Contains(string(output), "token") {
		t.Errorf("with no token it gave %v: %s", err, output)
	}
	term.write("token", "open-sesame\n")
	w := term.watch("--token-file", "token")
	w.awaitReady(term)
	for _, c := range []struct {
		path, host, token string
		want              int
	}{
		{"/healthz", "", "", 200}, {"/", "", "", 401}, {"/metrics", "", "wrong", 401}, {"/api/drift", "", "", 401}, {"/events", "", "", 401},
		{"/metrics", "", "open-sesame", 200}, {"/", "localhost:1", "open-sesame", 200}, {"/", "rebound.example", "open-sesame", 403},
	} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, w.url+c.path, nil)
		term.check(err)
		request.Host = c.host
		request.Header.Set("Authorization", "Bearer "+c.token)
		response, err := http.DefaultClient.Do(request)
		term.check(err)
		if term.check(response.Body.Close()); response.StatusCode != c.want {
			t.Errorf("%+v: got %d", c, response.StatusCode)
		}
	}
}

// It stands in for the kubelet, as deployController does.
func TestDeployedWatcherOnlyReads(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	deploy, err := filepath.Abs("../deploy/watch")
	term.check(err)
	term.run("hull", "install", "watch", deploy, "--no-wait", "--set", "image=hull:test,namespace="+term.namespace)
	term.run("kubectl", "label", "service/watch", "team=blue")
	pod := strings.Fields(term.run("kubectl", "get", "deployment/watch", "-o", "jsonpath={.spec.template.spec.containers[0].args[*]}"))
	term.connect(term.cluster.Kubeconfig, strings.TrimSpace(term.run("kubectl", "create", "token", "watch")))
	if output, _ := term.command("kubectl", "delete", "service/watch").CombinedOutput(); !strings.Contains(string(output), "Forbidden") {
		t.Errorf("the account may write: %s", output)
	}
	w := term.watch(append(pod[1:], "--listen=127.0.0.1:0")...)
	term.await("Service/watch metadata.labels.team", func() string { return contentOf(w.events) })
}
