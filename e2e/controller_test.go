package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"hull.dev/hull/internal/sandbox"
)

// The controller's other faults are scripts: testdata/faults/ctl-*.txtar.
func TestControllerFaults(t *testing.T) {
	t.Parallel()
	t.Run("ctl-idle", func(t *testing.T) {
		term := newTerminal(t)
		term.run("hull", "controller", "install-crd")
		term.write("web.yaml", "---\n{apiVersion: hull.dev/v1, kind: HullRelease, metadata: {name: web}, spec: {package: web}}")
		term.run("kubectl", "apply", "-f", "web.yaml")
		packages, err := filepath.Abs("testdata/packages")
		term.check(err)

		proxy := term.proxy()
		controller := term.command("sh", "-c",
			`exec hull controller run --watch-namespace $NS --interval 200ms --package-root "$0" --debug 2>log`, packages)
		term.check(controller.Start())
		t.Cleanup(func() { _ = controller.Wait() }) // The end of the test has killed it.
		term.run("kubectl", "wait", "--timeout=1m", "--for=condition=Ready", "hullrelease/web")
		// The event is sent in the background, and is the install's last write.
		term.run("timeout", "60", "sh", "-c", "until kubectl get events --field-selector reason=Installed | grep -q web; do sleep 0.1; done")
		before := term.run("kubectl", "get", "hullrelease/web", "-o", "jsonpath={.status}")

		proxy.Reset()
		log, idle := filepath.Join(term.dir, "log"), regexp.MustCompile("unchanged at revision 1")
		if !awaitMatches(log, idle, countMatches(log, idle)+10) {
			t.Fatalf("there were no ten idle passes:\n%s", term.run("cat", "log"))
		}
		if requests := proxy.Requests(); len(requests) == 0 || slices.ContainsFunc(requests, sandbox.Request.IsWrite) {
			t.Errorf("idle passes must read, and only read: %v", requests)
		}
		if after := term.run("kubectl", "get", "hullrelease/web", "-o", "jsonpath={.status}"); after != before ||
			!strings.Contains(after, `"lastTransition":`) {
			t.Errorf("the status went from\n%s\nto\n%s", before, after)
		}
	})
}

// logged waits until a file has so many matches or, with a plus, so many more than now.
func logged(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 3 {
		ts.Fatalf("usage: logged [+]COUNT PATTERN FILE")
	}
	count, err := strconv.Atoi(args[0])
	ts.Check(err)
	pattern, err := regexp.Compile(args[1])
	ts.Check(err)
	path := ts.MkAbs(args[2])
	if strings.HasPrefix(args[0], "+") {
		count += countMatches(path, pattern)
	}
	if !awaitMatches(path, pattern, count) {
		ts.Fatalf("fewer than %d matches after a minute:\n%s", count, ts.ReadFile(path))
	}
}

func awaitMatches(path string, pattern *regexp.Regexp, count int) bool {
	for deadline := time.Now().Add(time.Minute); countMatches(path, pattern) < count; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

func countMatches(path string, pattern *regexp.Regexp) int {
	content, _ := os.ReadFile(path) // It may not be there yet.
	return len(pattern.FindAll(content, -1))
}
