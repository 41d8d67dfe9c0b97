package e2e

import (
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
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

// The database comes and goes with a value. Its claim would go with it, and its repeated address rules an apply out.
const crashDatabase = `
$if: ${values.db}
apiVersion: v1
kind: Secret
metadata: {name: db}
stringData: {password: "${randAlphaNum 16}"}
---
$if: ${values.db}
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec:
      hostAliases: [{ip: 192.0.2.1, hostnames: [a.test]}, {ip: 192.0.2.1, hostnames: ["${values.version}.b.test"]}]
      containers: [{name: main, image: "db:1"}]
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
`

// It fails an upgrade to version c, once all is written.
const crashCheck = `
$if: ${eq values.version "c"}
$hook: post-upgrade
apiVersion: v1
kind: Pod
metadata: {name: check}
spec: {restartPolicy: Never, containers: [{name: main, image: broken}]}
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
	// then gets out of a command that is meant to fail.
	then []string
	// version is the one that must be deployed at the end, or empty for none.
	version string
	objects []string
}

const withDatabase = "hull install ./app --set version=a,db=true; kubectl get secret/db -o jsonpath={.data.password} >password"

var crashCases = map[string]crashCase{
	"install": {
		command: []string{"install", "./app", "--set", "version=a"},
		version: "a", objects: []string{"configmap/hook-a", "configmap/only-a", "secret/app", "service/app"},
	},
	"upgrade": {
		setup: "hull install ./app --set version=a; " + editPort, command: []string{"upgrade", "./app", "--set", "version=b"},
		version: "b", objects: []string{"configmap/hook-a", "configmap/hook-b", "configmap/only-b", "secret/app", "service/app"},
	},
	"rollback": {
		setup: "hull install ./app --set version=a; hull upgrade ./app --set version=b", command: []string{"rollback", "app", "1"},
		version: "a", objects: []string{"configmap/hook-a", "configmap/hook-b", "configmap/only-a", "secret/app", "service/app"},
	},
	"uninstall": {setup: "hull install ./app --set version=a", command: []string{"uninstall", "app"}},
	"undo": {
		setup:   withDatabase,
		command: []string{"upgrade", "./app", "--set", "version=c,db=true", "--no-wait"}, then: []string{"rollback", "app", "1", "--no-wait"},
		version: "a,db=true", objects: []string{"configmap/hook-a", "configmap/only-a", "secret/app", "secret/db", "service/app"},
	},
	"prune of a database": {
		setup: withDatabase, command: []string{"upgrade", "./app", "--set", "version=a"},
		version: "a", objects: []string{"configmap/hook-a", "configmap/only-a", "secret/app", "secret/db", "service/app"},
	},
	"uninstall of a database": {setup: withDatabase, command: []string{"uninstall", "app"}, objects: []string{"secret/app", "secret/db"}},
}

// TestCrash kills each command at its first write, at its second, and so on
// until it gets through: once before the server sees the write, and once after.
func TestCrash(t *testing.T) {
	t.Parallel()
	for name, c := range crashCases {
		for side, hook := range map[string]func(*sandbox.Proxy, sandbox.Hook){"before": (*sandbox.Proxy).Before,
			"after": (*sandbox.Proxy).After} {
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
	term.write("app/values.yaml", "db: false")
	term.write("app/templates/db.yaml", crashDatabase)
	term.write("app/hooks/mark.yaml", crashHook)
	term.write("app/hooks/check.yaml", crashCheck)
	term.run("bash", "-ec", "kubectl create configmap bystander\n"+c.setup)

	at, err := term.killAt(write, hook, c.command...)
	if at == nil {
		if (err != nil) != (c.then != nil) {
			t.Fatalf("the command gave %v", err)
		}
		return false
	}

	// After its very last write an uninstall is over, and there is no release to name.
	again := term.command("hull", c.command...)
	if c.then != nil {
		again = term.command("hull", c.then...)
	}
	if output, err := again.CombinedOutput(); err != nil &&
		(at.Method != "DELETE" || !strings.HasSuffix(at.Path, "/hull.release.app") || c.version != "") {
		t.Fatalf("after a crash at write %d, %s %s, the command gave %v:\n%s", write, at.Method, at.Path, err, output)
	}
	if c.verify(term); t.Failed() {
		t.Fatalf("that was after a crash at write %d, %s %s", write, at.Method, at.Path)
	}
	return true
}

// killAt runs hull, and kills it at one of its writes, which it returns. If there are fewer, it returns how hull ended.
func (term *terminal) killAt(write int, hook func(*sandbox.Proxy, sandbox.Hook), args ...string) (*sandbox.Request, error) {
	proxy := term.proxy()
	doomed := term.command("hull", args...)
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
	err := doomed.Wait()
	proxy.Close() // It returns once the server has answered what was under way.
	term.connect(term.cluster.Kubeconfig, "")
	if len(last) == 0 {
		return nil, err
	}
	return new(<-last), nil
}

func (c crashCase) verify(term *terminal) {
	if c.setup == withDatabase {
		term.run("bash", "-ec", `[ "$(kubectl get secret/db -o jsonpath={.data.password})" = "$(cat password)" ]`)
		claim := term.run("kubectl", "get", "pvc/data-db-0", "-o", "jsonpath={.metadata.deletionTimestamp}{.metadata.ownerReferences}")
		if claim != "" && c.then == nil {
			term.t.Errorf("the claim is going with its set: %s", claim)
		}
	}
	client, err := kube.New(term.cluster.Config)
	term.check(err)
	head, err := store.Store{Client: client}.Get(term.t.Context(), term.namespace, "app")
	term.check(err)

	want := append([]string{"configmap/bystander"}, c.objects...)
	deployed := 0
	for _, revision := range head.Revisions {
		for _, blob := range []release.Blob{revision.Content, revision.Outcome, revision.Bundle.Blob} {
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

	got := strings.Fields(term.run("kubectl", "get", "configmaps,secrets,services", "-o", "name", "--field-selector",
		"metadata.name!=kube-root-ca.crt"))
	got = slices.DeleteFunc(got, func(name string) bool { return name == "configmap/hook-c" })     // An undo that got far enough has removed it.
	if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(got)), slices.Compact(want)) { // Revisions may share a blob.
		term.t.Errorf("the namespace holds %v, and should hold %v", got, want)
	}
}
