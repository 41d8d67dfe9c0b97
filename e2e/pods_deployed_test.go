package e2e

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/util/cert"

	"hull.dev/hull/internal/sandbox"
)

// These tests run the image that make image has built, as the packages in deploy/ run it.
const (
	imageFile = "../bin/hull-image.tar"
	imageName = "localhost/hull:dev"
)

var hullImage struct {
	once sync.Once
	err  error
}

// newTerminalWithImage returns a terminal whose namespace admits only pods that meet the restricted Pod Security Standard.
func newTerminalWithImage(t *testing.T) *terminal {
	t.Helper()
	term := newTerminal(t)
	hullImage.once.Do(func() { hullImage.err = term.cluster.LoadImage(context.Background(), imageFile) })
	if hullImage.err != nil {
		t.Fatalf("load the image that make image builds: %v", hullImage.err)
	}
	term.run("kubectl", "label", "namespace", term.namespace, "pod-security.kubernetes.io/enforce=restricted")
	return term
}

func TestPodsOfTheImageHaveWhatRemoteSourcesNeed(t *testing.T) {
	needPods(t)
	t.Parallel()
	term := newTerminalWithImage(t)
	term.run("kubectl", "label", "namespace", term.namespace, "pod-security.kubernetes.io/enforce-")
	term.run("kubectl", "run", "shell", "--image", imageName, "--restart=Never", "--command", "--", "sh", "-c",
		`id; git --version; echo "$(grep -c BEGIN /etc/ssl/certs/ca-certificates.crt) CAs"; cd && /hull create web`)
	term.run("kubectl", "wait", "--timeout=2m", "--for=jsonpath={.status.containerStatuses[0].state.terminated}", "pod/shell")
	want := regexp.MustCompile(`^uid=65532\(hull\) .*\ngit version .*\n\d{3} CAs\nCreated `)
	if log := term.run("kubectl", "logs", "shell"); !want.MatchString(log) {
		t.Errorf("the image's shell printed:\n%s", log)
	}
}

// settingsChart has a pod that runs on the sandbox's node.
var settingsChart = map[string]string{
	"Chart.yaml":  "apiVersion: v2\nname: app\nversion: 1.0.0\n",
	"values.yaml": "level: info\n",
	"templates/all.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data: {level: "{{ .Values.level }}"}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: "{{ .Release.Name }}"}
spec:
  replicas: 1
  selector: {matchLabels: {app: "{{ .Release.Name }}"}}
  template:
    metadata: {labels: {app: "{{ .Release.Name }}"}}
    spec:
      containers:
        - name: main
          image: localhost/box:1
          envFrom: [{configMapRef: {name: "{{ .Release.Name }}"}}]
`,
}

func (term *terminal) writeChart(dir string, files map[string]string) {
	for name, content := range files {
		term.write(filepath.Join(dir, name), content)
	}
}

// The selector keeps this controller, which serves all namespaces, off the HullReleases of other tests.
const controllerValues = `
image: %s
interval: 1s
sourceInterval: 1s
selector: test=controller-in-a-pod
allowSources: ["%s"]
packages:
  configMap:
    name: packages
    items:
      - {key: Chart.yaml, path: app/Chart.yaml}
      - {key: values.yaml, path: app/values.yaml}
      - {key: all.yaml, path: app/templates/all.yaml}
`

// trustTestCA replaces the image's public CAs, so the controller's git must be reading that very file.
const trustTestCA = `
apiVersion: apps/v1
kind: Deployment
metadata: {name: hull}
spec:
  template:
    spec:
      containers:
        - name: controller
          volumeMounts: [{name: ca, mountPath: /etc/ssl/certs/ca-certificates.crt, subPath: ca.crt}]
      volumes: [{name: ca, configMap: {name: ca}}]
`

const releasesForThePod = `
apiVersion: hull.dev/v1
kind: HullRelease
metadata: {name: from-volume, labels: {test: controller-in-a-pod}}
spec: {package: app, drift: {mode: correct}}
---
apiVersion: hull.dev/v1
kind: HullRelease
metadata: {name: from-git, labels: {test: controller-in-a-pod}}
spec: {package: "%s//app", version: ^1, drift: {mode: correct}}
`

func TestPodsRunTheController(t *testing.T) {
	needPods(t)
	t.Parallel()
	operator, tenant := newTerminalWithImage(t), newTerminal(t)
	deploy, err := filepath.Abs("../deploy")
	operator.check(err)
	operator.writeChart("repo/app", settingsChart)
	operator.run("git", "init", "--quiet", "repo")
	operator.commitAndTag("repo", "v1.0.0")
	source := "git::" + operator.serveGit("ca.crt") + "/repo"

	operator.run("kubectl", "create", "configmap", "ca", "--from-file=ca.crt")
	operator.run("kubectl", "create", "configmap", "packages", "--from-file=repo/app", "--from-file=repo/app/templates")
	operator.write("values.yaml", fmt.Sprintf(controllerValues, imageName, source))
	operator.write("patch.yaml", trustTestCA)
	operator.run("hull", "install", "hull", deploy, "-f", "values.yaml", "--patch", "patch.yaml")
	operator.logOnFailure("deployment/hull")

	kubectl := func(args ...string) string { return tenant.run("kubectl", args...) }
	wait := func(condition, object string) { kubectl("wait", "--timeout=2m", "--for="+condition, object) }
	tenant.write("tenant.yaml", tenantOfTheManual(tenant))
	tenant.write("releases.yaml", fmt.Sprintf(releasesForThePod, source))
	kubectl("apply", "-f", "tenant.yaml", "-f", "releases.yaml")
	for _, name := range []string{"from-volume", "from-git"} {
		wait("condition=Ready", "hullrelease/"+name)
		if level := kubectl("exec", "deployment/"+name, "--", "sh", "-c", "echo $level"); level != "info\n" {
			t.Errorf("the pod of %s has the level %q", name, level)
		}
		kubectl("scale", "deployment/"+name, "--replicas=2")
		wait("jsonpath={.spec.replicas}=1", "deployment/"+name)
		tenant.await("DriftCorrected", func() string { return kubectl("events", "--for", "hullrelease/"+name) })
	}

	operator.write("repo/app/values.yaml", "level: debug\n")
	operator.commitAndTag("repo", "v1.1.0")
	wait("jsonpath={.data.level}=debug", "configmap/from-git")
	wait("jsonpath={.status.revision}=2", "hullrelease/from-git")

	pod := operator.run("kubectl", "get", "pods", "-o", "jsonpath={.items[0].status.podIP}")
	operator.await(`hull_drift{name="from-git",namespace="`+tenant.namespace+`"} `, func() string {
		return operator.fetch("http://" + pod + ":8080/metrics")
	})

	kubectl("delete", "-f", "releases.yaml", "--timeout=2m")
	if left := kubectl("get", "deployments,secrets", "-o", "name"); left != "" {
		t.Errorf("deleting the HullReleases left:\n%s", left)
	}
	// hull asks whether the namespace is there, and carries on if the tenant's Role does not let it.
	operator.checkUntroubled("hull", func(request string) bool { return request == "get /api/v1/namespaces/"+tenant.namespace })
}

// tenantOfTheManual returns the account and the Role that the manual tells a tenant to create.
func tenantOfTheManual(term *terminal) string {
	for _, block := range fencedBlock.FindAllStringSubmatch(contentOf("../docs/tasks/tenants.md"), -1) {
		if strings.Contains(block[1], `title="tenant.yaml"`) {
			return block[2]
		}
	}
	term.t.Fatal("tenants.md has no tenant.yaml")
	return ""
}

func (term *terminal) commitAndTag(repository, tag string) {
	term.run("git", "-C", repository, "add", ".")
	term.run("git", "-C", repository, "-c", "user.name=ci", "-c", "user.email=ci@example.com", "commit", "--quiet", "-m", tag)
	term.run("git", "-C", repository, "tag", tag)
}

// serveGit serves the terminal's folder to the pods over HTTPS. It saves the server's CA in a file, and returns its URL.
func (term *terminal) serveGit(caFile string) string {
	git, err := exec.LookPath("git")
	term.check(err)
	certificate, key, err := cert.GenerateSelfSignedCertKey(sandbox.NodeIP, nil, nil)
	term.check(err)
	term.write(caFile, string(certificate))
	pair, err := tls.X509KeyPair(certificate, key)
	term.check(err)
	listener, err := net.Listen("tcp", sandbox.NodeIP+":0")
	term.check(err)

	env := []string{"GIT_PROJECT_ROOT=" + term.dir, "GIT_HTTP_EXPORT_ALL=1"}
	server := httptest.NewUnstartedServer(&cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: env})
	term.check(server.Listener.Close())
	server.Listener, server.TLS = listener, &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	term.t.Cleanup(server.Close)
	return server.URL
}

func TestPodsRunTheWatcher(t *testing.T) {
	needPods(t)
	t.Parallel()
	for _, scope := range []string{"all namespaces", "one namespace"} {
		t.Run(scope, func(t *testing.T) {
			t.Parallel()
			operator, tenant := newTerminalWithImage(t), newTerminal(t)
			deploy, err := filepath.Abs("../deploy/watch")
			operator.check(err)
			name := "app-" + tenant.namespace
			tenant.writeChart("app", settingsChart)
			tenant.run("hull", "install", name, "./app")

			const token = "plum-orchard-4471-plum-orchard"
			operator.run("kubectl", "create", "secret", "generic", "hull-watch", "--from-literal", "token="+token)
			install := []string{"install", "watch", deploy, "--set", "image=" + imageName}
			if scope == "one namespace" {
				install = append(install, "--set", "namespace="+tenant.namespace)
			}
			operator.run("hull", install...)
			operator.logOnFailure("deployment/watch")

			service := "http://" + operator.run("kubectl", "get", "service/watch", "-o", "jsonpath={.spec.clusterIP}") + ":8080"
			get := func(path, token string) string {
				// It fails until kube-proxy has learnt of the pod.
				curl := operator.command("curl", "-sS", "-m", "10", "-w", "\n%{http_code}", "--oauth2-bearer", token, service+path)
				answer, _ := curl.CombinedOutput()
				return string(answer)
			}
			findings := func() string { return get("/api/drift", token) }
			operator.await(name, findings)
			operator.await("\n401", func() string { return get("/api/drift", "wrong") })

			tenant.run("kubectl", "patch", "configmap/"+name, "-p", `{"data": {"level": "edited-in-`+tenant.namespace+`"}}`)
			operator.await("edited-in-"+tenant.namespace, findings)
			operator.await(`hull_release_findings{class="cluster-drift",namespace="`+tenant.namespace+`",release="`+name+`"} 1`,
				func() string { return get("/metrics", token) })
			operator.checkUntroubled("watch", func(request string) bool {
				if scope == "one namespace" {
					return strings.Contains(request, "/customresourcedefinitions") // No Role can grant these, and hull does without.
				}
				// Other tests may have custom resources.
				return strings.Contains(request, "/namespaces/") && !strings.Contains(request, tenant.namespace)
			})
			for _, subresource := range []string{"exec", "attach", "portforward", "proxy", "log"} {
				answer, _ := tenant.command("kubectl", "auth", "can-i", "get", "pods", "--subresource", subresource,
					"--as", "system:serviceaccount:"+operator.namespace+":watch").Output()
				if string(answer) != "no\n" {
					t.Errorf("may the watcher get pods/%s? %s", subresource, answer)
				}
			}
		})
	}
}

// checkUntroubled fails if the pod of a release has restarted, is not ready, or was refused a request that is not excused.
func (term *terminal) checkUntroubled(release string, excused func(request string) bool) {
	term.t.Helper()
	states := term.run("kubectl", "get", "pods", "-l", "app.kubernetes.io/instance="+release, "-o",
		"jsonpath={range .items[*].status.containerStatuses[*]}ready={.ready} restarts={.restartCount};{end}")
	if states != "ready=true restarts=0;" {
		term.t.Errorf("the containers of %s: %s", release, states)
	}
	if log := term.run("kubectl", "logs", "deployment/"+release); strings.Contains(strings.ToLower(log), "forbidden") {
		term.t.Errorf("%s lacks a right", release)
	}
	refused, err := term.cluster.Refusals(term.namespace, release)
	term.check(err)
	refused = slices.DeleteFunc(refused, excused)
	if len(refused) > 0 {
		term.t.Errorf("the server refused %s:\n%s", release, strings.Join(refused, "\n"))
	}
}

func (term *terminal) logOnFailure(workload string) {
	term.t.Cleanup(func() {
		if !term.t.Failed() {
			return
		}
		// The test's context has ended by now, so this cannot be a command of the terminal.
		logs := exec.Command(filepath.Join(term.cluster.Bin, "kubectl"), "logs", "--tail=100", workload)
		logs.Env = term.env
		output, _ := logs.CombinedOutput()
		term.t.Logf("the log of %s ends:\n%s", workload, output)
	})
}
