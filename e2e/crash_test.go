package e2e

import (
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sandbox"
)

// Each version has an object that the other lacks, and a hook of its own.
const crashTemplates = `
{apiVersion: v1, kind: ConfigMap, metadata: {name: "only-${values.version}"}}
---
{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {"${values.version}": x}}
---
{apiVersion: v1, kind: Service, metadata: {name: app}, spec: {ports: [{port: 8080}]}}
`

const crashHook = `
$hook: [pre-install, pre-upgrade, post-rollback, pre-delete]
apiVersion: v1
kind: ConfigMap
metadata: {name: "hook-${values.version}"}
`

// An edited port makes the run move field ownership, which is a write of its own.
const editPort = `kubectl patch service/app --type json -p '[{"op": "replace", "path": "/spec/ports/0/port", "value": 9090}]'`

type crashCase struct {
	setup   string
	command []string
	// version is the one that must be deployed at the end, or empty for none.
	version string
	objects []string
}

var crashCases = map[string]crashCase{
	"install": {
		"", []string{"install", "./app", "--set", "version=a"},
		"a", []string{"configmap/hook-a", "configmap/only-a", "secret/app", "service/app"},
	},
	"upgrade": {
		"hull install ./app --set version=a; " + editPort, []string{"upgrade", "./app", "--set", "version=b"},
		"b", []string{"configmap/hook-a", "configmap/hook-b", "configmap/only-b", "secret/app", "service/app"},
	},
	"rollback": {
		"hull install ./app --set version=a; hull upgrade ./app --set version=b", []string{"rollback", "app", "1"},
		"a", []string{"configmap/hook-a", "configmap/hook-b", "configmap/only-a", "secret/app", "service/app"},
	},
	"uninstall": {"hull install ./app --set version=a", []string{"uninstall", "app"}, "", nil},
}

// TestCrash kills each command at its first write, at its second, and so on
// until it gets through: once before the server sees the write, and once after.
func TestCrash(t *testing.T) {
	t.Parallel()
	for name, c := range crashCases {
		for side, hook := range map[string]func(*sandbox.Proxy, sandbox.Hook){"before": (*sandbox.Proxy).Before, "after": (*sandbox.Proxy).After} {
			t.Run(name+"/"+side, func(t *testing.T) {
				t.Parallel()
				points := 0
				for c.crashAt(t, points+1, hook) {
					points++
				}
				if t.Logf("%d crash points", points); points < 8 {
					t.Errorf("the command made only %d writes", points)
				}
			})
		}
	}
}

// crashAt reports false if the command has fewer writes than that.
func (c crashCase) crashAt(t *testing.T, write int, hook func(*sandbox.Proxy, sandbox.Hook)) bool {
	term := newTerminal(t)
	term.write("app/hull.yaml", "{apiVersion: hull/v1, name: app, version: 1.0.0}")
	term.write("app/templates/all.yaml", crashTemplates)
	term.write("app/hooks/mark.yaml", crashHook)
	term.run("bash", "-ec", "kubectl create configmap bystander\n"+c.setup)

	proxy := term.proxy()
	doomed := term.command("hull", c.command...)
	doomed.Env = append(slices.Clip(doomed.Env), "HULL_LOCK_LEASE=2s")
	var writes atomic.Int32
	started, last := make(chan *os.Process, 1), make(chan sandbox.Request, 1)
	hook(proxy, func(r sandbox.Request) sandbox.Fault {
		if !r.IsWrite() {
			return sandbox.Fault{}
		}
		n := int(writes.Add(1))
		if n == write {
			last <- r
			_ = (<-started).Kill()
		}
		return sandbox.Fault{Cut: n >= write}
	})
	term.check(doomed.Start())
	started <- doomed.Process
	if err := doomed.Wait(); len(last) == 0 {
		term.check(err)
		return false
	}
	proxy.Close() // It returns once the server has answered what was under way.
	term.connect(term.cluster.Kubeconfig, "")

	// After its very last write an uninstall is over, and there is no release to name.
	at := <-last
	again := term.command("hull", c.command...)
	if output, err := again.CombinedOutput(); err != nil && (at.Method != "DELETE" || !strings.HasSuffix(at.Path, "/hull.release.app") || c.version != "") {
		t.Fatalf("after a crash at write %d, %s %s, the command gave %v:\n%s", write, at.Method, at.Path, err, output)
	}
	if c.verify(term); t.Failed() {
		t.Fatalf("that was after a crash at write %d, %s %s", write, at.Method, at.Path)
	}
	return true
}

func (c crashCase) verify(term *terminal) {
	client, err := kube.New(term.cluster.Config)
	term.check(err)
	head, err := release.Store{Client: client}.Get(term.t.Context(), term.namespace, "app")
	term.check(err)

	want := append([]string{"configmap/bystander"}, c.objects...)
	deployed := 0
	for _, revision := range head.Revisions {
		for _, blob := range []release.Blob{revision.Content, revision.Outcome} {
			if blob.ID != "" {
				want = append(want, "secret/hull.release.app."+blob.ID+".0")
			}
		}
		if revision.Status == release.Deployed {
			deployed++
		}
		if revision.Status == release.Pending {
			term.t.Errorf("revision %d is pending", revision.Number)
		}
	}
	if c.version != "" {
		want = append(want, "secret/hull.release.app")
		if deployed != 1 || head.Lock != nil {
			term.t.Errorf("%d revisions are deployed, and the lock is %v", deployed, head.Lock)
		}
		term.run("hull", "drift", "./app", "--set", "version="+c.version, "--strict", "--detailed-exitcode")
	}

	got := strings.Fields(term.run("kubectl", "get", "configmaps,secrets,services", "-o", "name", "--field-selector", "metadata.name!=kube-root-ca.crt"))
	if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
		term.t.Errorf("the namespace holds %v, and should hold %v", got, want)
	}
}
