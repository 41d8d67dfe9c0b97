package e2e

import (
	"flag"
	"fmt"
	"html"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sandbox"
)

var (
	offeredRounds = flag.Int("offered.rounds", 2, "how many sets of edits TestOfferedLines makes for each installer")
	offeredSeed   = flag.Uint64("offered.seed", 1, "the seed of TestOfferedLines")
)

// The objects have keys that start alike, and namesakes in two namespaces. SECOND is the other namespace.
const offeredObjects = `
apiVersion: v1
kind: ConfigMap
metadata: {name: conf, labels: {app: a, app.kubernetes.io/name: a}}
data: {log: a, log.level: a, log.level.http: a}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: conf, namespace: SECOND, labels: {app: a}}, data: {log: a}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: conf}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: conf, namespace: SECOND}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "shop:reader", labels: {app: a}}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{name: a, port: 80}, {name: b, port: 81}, {name: c, port: 82}]}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 1
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      initContainers: [{name: first, image: "tool:1"}, {name: second, image: "tool:1"}]
      containers: [{name: main, image: "web:1", env: [{name: A, value: a}, {name: A.B, value: a}]}]
`

// offeredEdits are arguments of kubectl.
var offeredEdits = []string{
	"label configmap/conf --overwrite app=b",
	"label configmap/conf --overwrite app.kubernetes.io/name=b",
	"label configmap/conf --overwrite app=b -n SECOND",
	"label configmap/conf --overwrite team=b",
	"label configmap/conf --overwrite team.example.test/name=b",
	"label configmap/conf --overwrite team=b -n SECOND",
	"label configmap/conf --overwrite console=b --field-manager=our-console",
	`patch configmap/conf -p {"data":{"log":"b"}}`,
	`patch configmap/conf -p {"data":{"log.level":null}}`,
	`patch configmap/conf -p {"data":{"log.level.http":"b"}}`,
	`patch configmap/conf -p {"data":{"log":"b"}} -n SECOND`,
	"delete serviceaccount/conf --ignore-not-found",
	"delete serviceaccount/conf --ignore-not-found -n SECOND",
	"label role/shop:reader --overwrite app=b",
	`patch service/web -p {"spec":{"ports":[{"port":80,"$patch":"delete"}]}}`,
	`patch service/web -p {"spec":{"ports":[{"port":81,"name":"edited"}]}}`,
	"scale deployment/web --replicas=2",
	"set image deployment/web main=web:2",
	"set image deployment/web first=tool:2",
	"set env deployment/web -c main A=b",
	"set env deployment/web -c main A.B=b",
	"set env deployment/web -c main NEW=b",
	`patch deployment/web -p {"spec":{"template":{"spec":{"$setElementOrder/initContainers":[{"name":"second"},{"name":"first"}]}}}}`,
}

// TestOfferedLines pastes each line of the page into a shell with another kubeconfig, context and directory.
// Just the line's own finding must go. So it must with each entry that is offered for a policy.
// The lines of hints and results have the stories safety/lines-offered-*.
func TestOfferedLines(t *testing.T) {
	t.Parallel()
	for n, installer := range []string{"hull", "helm"} {
		t.Run(installer, func(t *testing.T) {
			t.Parallel()
			s := newPastingShell(t, installer)
			random := rand.New(rand.NewPCG(*offeredSeed, uint64(n)))
			for range *offeredRounds {
				for _, i := range random.Perm(len(offeredEdits))[:len(offeredEdits)*2/3] {
					s.run("kubectl", append(strings.Fields(strings.ReplaceAll(offeredEdits[i], "SECOND", s.second)), s.given...)...)
				}
				s.pasteAll(random)
			}
		})
	}
}

// The shared cluster has the CRD from other tests, so this one starts its own. The shell's kubeconfig leads to the shared one.
func TestOfferedLineInstallsTheCRD(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	bare, err := sandbox.Start(t.Context(), sandbox.Options{})
	term.check(err)
	t.Cleanup(bare.Stop)
	said, _ := term.command("hull", "controller", "run", "--package-root", ".", "--kubeconfig", bare.Kubeconfig).CombinedOutput()
	line := regexp.MustCompile(`hint: (hull .*) adds them`).FindSubmatch(said)
	if line == nil {
		t.Fatalf("no line is offered in:\n%s", said)
	}
	term.run("sh", "-c", string(line[1]))
	term.run("kubectl", "get", "hullreleases", "--kubeconfig", bare.Kubeconfig)
}

type pastingShell struct {
	*terminal
	second string
	// given are the flags of kubectl that lead to the release.
	given []string
}

// newPastingShell leaves the shell's own kubeconfig and the given one's current context with a server that does not exist.
func newPastingShell(t *testing.T, installer string) *pastingShell {
	s := &pastingShell{terminal: newTerminal(t)}
	s.second = s.cluster.Namespace(t)
	s.write("app/Chart.yaml", "{apiVersion: v2, name: app, version: 1.0.0}")
	s.write("app/templates/all.yaml", strings.ReplaceAll(offeredObjects, "SECOND", s.second))
	s.run(installer, "install", "app", "./app")

	s.addContexts(map[string]string{"the user's own": s.namespace})
	s.run("kubectl", "config", "set-context", "--current", "--cluster=absent")
	s.run("cp", s.kubeconfig(), "given config")
	s.run("kubectl", "config", "delete-context", "the user's own")
	s.given = []string{"--kubeconfig", "given config", "--context", "the user's own"}
	return s
}

func (s *pastingShell) drift(args ...string) string {
	return s.run("hull", append([]string{
		"drift", "app", "--kubeconfig", "given config", "--kube-context", "the user's own", "--human-manager", "our-console",
	}, args...)...)
}

// findings names each by its object and its values, since an index in a path may change when another finding is undone.
func (s *pastingShell) findings(args ...string) (names []string) {
	report, err := document.FromJSON([]byte(s.drift(append(args, "-o", "json")...)))
	s.check(err)
	note := func(o, field *document.Node) {
		path := regexp.MustCompile(`\.\d+`).ReplaceAllString(field.GetText("path"), "")
		names = append(names, fmt.Sprint(o.GetText("kind"), " ", o.GetText("namespace"), "/", o.GetText("name"), " ", path, " ",
			field.Get("state"), field.Get("running")))
	}
	found := report.Get("releases").At(0)
	for _, resource := range found.Get("resources").Elements() {
		if resource.Get("fields") == nil {
			note(resource, resource)
		}
		for _, field := range resource.Get("fields").Elements() {
			note(resource, field)
		}
	}
	for _, addition := range found.Get("additions").Elements() {
		note(addition, addition)
	}
	return names
}

// pasteAll undoes the findings one by one, in random order. The page lists them as the report does.
func (s *pastingShell) pasteAll(random *rand.Rand) {
	offers := regexp.MustCompile(`(?s)<dt>Undo</dt><dd><code>(.*?)</code>.*?<dt>Accept</dt><dd><code>(.*?)</code>`)
	for before := s.findings(); len(before) > 0; {
		offered := offers.FindAllStringSubmatch(s.drift("-o", "html"), -1)
		if len(offered) != len(before) {
			s.t.Fatalf("with -offered.seed=%d: %d lines are offered for these:\n%s", *offeredSeed, len(offered), strings.Join(before, "\n"))
		}
		i := random.IntN(len(offered))
		line, entry := html.UnescapeString(offered[i][1]), html.UnescapeString(offered[i][2])
		want := slices.Delete(slices.Clone(before), i, i+1)
		check := func(pasted string, got []string) {
			if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))) {
				s.t.Fatalf("with -offered.seed=%d: %s\nis for %s, and leaves\n%s\nand not\n%s", *offeredSeed, pasted, before[i],
					strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
		s.write("policy.yaml", "accept:\n"+entry)
		check(entry, s.findings("--policy", "policy.yaml"))
		s.run("sh", "-c", "cd / && "+line)
		before = s.findings()
		check(line, before)
	}
}
