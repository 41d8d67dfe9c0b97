package e2e

import (
	"net/http"
	"strings"
	"sync"
	"testing"

	"hull.dev/hull/internal/sandbox"
)

func TestObjectThatAppearsAfterThePlan(t *testing.T) {
	t.Parallel()
	term := newTerminal(t)
	term.write("app/hull.yaml", "{apiVersion: hull/v1, name: app, version: 1.0.0}")
	term.write("app/templates/all.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: late}, data: {from: hull}}")
	var once sync.Once
	term.proxy().Before(func(r sandbox.Request) sandbox.Fault {
		if r.IsWrite() && r.Method == http.MethodPatch {
			once.Do(func() {
				term.run("kubectl", "--kubeconfig", term.cluster.Kubeconfig, "-n", term.namespace, "create", "configmap", "late",
					"--from-literal=from=them")
			})
		}
		return sandbox.Fault{}
	})

	output, err := term.command("hull", "install", "./app").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "ConfigMap/late already exists") {
		t.Errorf("the install gave %v:\n%s", err, output)
	}
	if from := term.run("kubectl", "get", "configmap/late", "-o", "jsonpath={.data.from}"); from != "them" {
		t.Errorf("the ConfigMap is from %q", from)
	}
}
