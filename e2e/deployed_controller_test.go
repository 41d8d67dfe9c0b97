package e2e

import (
	"io"
	"net"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"hull.dev/hull/internal/sandbox"
)

func TestDeployedControllerForOneNamespace(t *testing.T) {
	t.Parallel()
	tenant, operator := newTerminal(t), newTerminal(t)
	operator.run("hull", "controller", "install-crd")
	serveTenant(tenant, deployController(operator, "--set", "watchNamespace="+tenant.namespace, "--set", "selector=!paused"))

	tenant.await("/hull-controller-", func() string { return tenant.run("kubectl", "get", "leases", "-o", "name") })
	if granted := operator.run("kubectl", "get", "clusterroles,clusterrolebindings", "-o", "name"); strings.Contains(granted,
		operator.namespace) {
		t.Errorf("a controller for one namespace has rights in all:\n%s", granted)
	}
}

// It has a cluster of its own, which starts without the CRD and has no other test's HullReleases.
func TestDeployedControllerForAllNamespaces(t *testing.T) {
	t.Parallel()
	tenant, operator := newTerminal(t), newTerminal(t)
	cluster, err := sandbox.Start(t.Context(), sandbox.Options{})
	operator.check(err)
	t.Cleanup(cluster.Stop)
	for _, term := range []*terminal{tenant, operator} {
		term.cluster, term.namespace = cluster, cluster.Namespace(t)
		term.connect(cluster.Kubeconfig, "")
	}

	output, err := operator.command("hull", "controller", "run").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "hull controller install-crd") {
		t.Errorf("without the CRD, the controller gives %v and prints:\n%s", err, output)
	}
	serveTenant(tenant, deployController(operator))
	operator.run("kubectl", "get", "lease/hull-controller")
}

// deployedController is the process that the Deployment of deploy/ would run.
type deployedController struct {
	metrics, probes string
	// stop sends SIGTERM, and returns all that was printed.
	stop func() string
}

// deployController installs deploy/, and stands in for the kubelet: it runs the
// container's arguments with the token of the pod's account.
func deployController(term *terminal, overrides ...string) deployedController {
	deploy, err := filepath.Abs("../deploy")
	term.check(err)
	packages, err := filepath.Abs("testdata/packages")
	term.check(err)
	term.run("hull", append([]string{"install", "hull", deploy, "--set", "image=hull:test", "--set", "interval=1s"}, overrides...)...)
	pod := strings.Fields(term.run("kubectl", "get", "deployment/hull", "-o",
		"jsonpath={.spec.template.spec.serviceAccountName} {.spec.template.spec.containers[0].args[*]}"))
	account, args := pod[0], pod[1:]

	onLoopback := func(flag string) string {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		term.check(err)
		defer listener.Close()
		args[slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flag) })] = flag + listener.Addr().String()
		return "http://" + listener.Addr().String()
	}
	controller := deployedController{metrics: onLoopback("--metrics-bind-address="), probes: onLoopback("--health-probe-bind-address=")}

	kubeconfig := filepath.Join(term.dir, "pod.kubeconfig")
	term.check(copyKubeconfig(term.cluster.Kubeconfig, kubeconfig, term.namespace,
		strings.TrimSpace(term.run("kubectl", "create", "token", account))))
	var output strings.Builder
	cmd := term.command("hull", append(args, "--kubeconfig", kubeconfig, "--package-root", packages)...)
	cmd.Stdout, cmd.Stderr = &output, &output
	term.check(cmd.Start())
	term.t.Cleanup(func() {
		if _ = cmd.Wait(); term.t.Failed() {
			term.t.Logf("the controller printed:\n%s", &output)
		}
	})
	controller.stop = func() string {
		term.check(cmd.Process.Signal(syscall.SIGTERM))
		term.check(cmd.Wait())
		return output.String()
	}
	return controller
}

const tenantReleases = `
apiVersion: hull.dev/v1
kind: HullRelease
metadata: {name: web}
spec: {package: web}
---
apiVersion: hull.dev/v1
kind: HullRelease
metadata: {name: denied}
spec: {package: web, serviceAccountName: records-only}
`

// serveTenant takes a release through its life, beside one whose account lacks the rights.
func serveTenant(term *terminal, controller deployedController) {
	kubectl := func(args ...string) string { return term.run("kubectl", args...) }
	wait := func(condition, object string) { kubectl("wait", "--timeout=2m", "--for="+condition, object) }
	shows := func(want string, args ...string) {
		term.await(want, func() string { return kubectl(args...) })
	}
	serves := func(want, url string) { term.await(want, func() string { return term.fetch(url) }) }

	for account, resources := range map[string]string{"hull-deployer": "secrets,configmaps,deployments",
		"records-only": "secrets,configmaps"} {
		kubectl("create", "serviceaccount", account)
		kubectl("create", "role", account, "--verb=get,list,watch,create,update,patch,delete", "--resource="+resources)
		kubectl("create", "rolebinding", account, "--role="+account, "--serviceaccount="+term.namespace+":"+account)
	}
	term.write("releases.yaml", tenantReleases)
	kubectl("apply", "-f", "releases.yaml")
	wait("condition=Ready", "hullrelease/web")
	wait("condition=Stalled", "hullrelease/denied")
	shows(`:records-only" cannot get resource "deployments"`, "get", "hullrelease/denied", "-o", "jsonpath={.status.message}")
	serves("ok", controller.probes+"/healthz")
	serves("ok", controller.probes+"/readyz")

	kubectl("scale", "deployment/web", "--replicas=2")
	wait("condition=Drifted", "hullrelease/web")
	serves(`hull_drift{name="web",namespace="`+term.namespace+`"} 1`, controller.metrics+"/metrics")
	for _, metric := range []string{"\nhull_passes_total ", "\nhull_pass_duration_seconds_count ", `hull_failures_total{name="denied",`} {
		serves(metric, controller.metrics+"/metrics")
	}
	kubectl("patch", "hullrelease/web", "--type=merge", "-p", `{"spec": {"drift": {"mode": "correct"}}}`)
	wait("condition=Drifted=false", "hullrelease/web")
	wait("jsonpath={.spec.replicas}=1", "deployment/web")
	kubectl("patch", "hullrelease/web", "--type=merge", "-p", `{"spec": {"values": {"level": "debug"}}}`)
	wait("jsonpath={.status.revision}=2", "hullrelease/web")
	for _, reason := range []string{"Installed", "DriftDetected", "DriftCorrected", "Upgraded"} {
		shows(reason, "events", "--for", "hullrelease/web")
	}

	kubectl("delete", "-f", "releases.yaml", "--timeout=2m")
	if left := kubectl("get", "deployments,secrets", "-o", "name"); left != "" {
		term.t.Errorf("deleting the HullReleases left:\n%s", left)
	}
	output := controller.stop()
	if !strings.HasPrefix(output, "[WARN] HullRelease "+term.namespace+"/denied: ") || strings.Count(output, "\n") != 1 {
		term.t.Errorf("the controller must print the one failure and nothing else, but printed:\n%s", output)
	}
}

// await reads until the text holds want.
func (term *terminal) await(want string, read func() string) {
	term.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for got := read(); !strings.Contains(got, want); got = read() {
		if time.Now().After(deadline) {
			term.t.Fatalf("after a minute there is no %q in:\n%s", want, got)
		}
		time.Sleep(200 * time.Millisecond)
	}
}

func (term *terminal) fetch(url string) string {
	term.t.Helper()
	response, err := http.Get(url)
	term.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	term.check(err)
	return string(body)
}
