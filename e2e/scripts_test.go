package e2e

import (
	"errors"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"hull.dev/hull/internal/sandbox"
)

// Beside testscript's own commands and variables, a script has these, and:
//
//	$NS        its namespace, which is also that of its kubeconfig's context
//	$AUDIT_LOG the API server's audit log, which has the requests of all scripts
//	$PACKAGES  testdata/packages, which it must not change
//	$EXAMPLES  ../examples, likewise
//	$HELM3     Helm 3; the helm on PATH is Helm 4
//
// The cluster is shared. So a script puts $NS in the name of a cluster-scoped
// object or gives it one that no other uses, and passes -n $NS where it expects
// a release to be absent: otherwise hull would find another script's.
var commands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	"exits":      exits,
	"eventually": eventually,
	"account":    account,
	"logged":     logged,
}

// clusterWide is the topic whose scripts read every release of the cluster, or disturb all of it.
const clusterWide = "testdata/cluster-wide"

// It is not parallel, so it is over before the other tests fill the cluster with broken releases.
// Its scripts would disturb each other too, so they take turns.
func TestClusterWideScripts(t *testing.T) {
	scripts, _ := filepath.Glob(clusterWide + "/*.txtar")
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) { runParams(t, testscript.Params{Files: []string{script}}) })
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	scripts, _ := filepath.Glob("testdata/*/*.txtar")
	var topics []string
	for _, script := range scripts {
		if dir := filepath.Dir(script); dir != clusterWide {
			topics = append(topics, dir)
		}
	}
	for _, dir := range slices.Compact(topics) {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			if filepath.Base(dir) == podsTopic {
				needPods(t)
			}
			t.Parallel()
			runScripts(t, dir)
		})
	}
}

func runScripts(t *testing.T, dir string, variables ...string) {
	runParams(t, testscript.Params{Dir: dir}, variables...)
}

// runParams runs the scripts that which names.
func runParams(t *testing.T, which testscript.Params, variables ...string) {
	sandbox.Shared(t)
	helm3 := findHelm3(t)
	examples, err := filepath.Abs("../examples")
	if err != nil {
		t.Fatal(err)
	}
	packages, err := filepath.Abs("testdata/packages")
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: which.Dir, Files: which.Files, Cmds: commands, RequireExplicitExec: true, RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, newTerminalIn(env.T().(testing.TB), env.WorkDir).env...)
			env.Setenv("PACKAGES", packages)
			env.Setenv("EXAMPLES", examples)
			env.Setenv("HELM3", helm3)
			env.Vars = append(env.Vars, variables...)
			return nil
		},
	})
}

// exits is exec for a program that must end with the given status.
func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM [ARGUMENT...]")
	}
	status, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("the exit status is %d, not %s", status, args[0])
	}
}

// eventually runs a program until it succeeds or, negated, until it fails.
func eventually(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) == 0 {
		ts.Fatalf("usage: [!] eventually PROGRAM [ARGUMENT...]")
	}
	deadline := time.Now().Add(time.Minute)
	for (ts.Exec(args[0], args[1:]...) != nil) != negated {
		if time.Now().After(deadline) {
			ts.Fatalf("still the same after a minute")
		}
		time.Sleep(200 * time.Millisecond)
	}
}

// account creates a ServiceAccount with no rights, and writes NAME.kubeconfig for it.
func account(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 1 {
		ts.Fatalf("usage: account NAME")
	}
	name := args[0]
	ts.Check(ts.Exec("kubectl", "create", "serviceaccount", name))
	ts.Check(ts.Exec("kubectl", "create", "token", name))
	token := strings.TrimSpace(ts.ReadFile("stdout"))
	ts.Check(copyKubeconfig(ts.Getenv("KUBECONFIG"), ts.MkAbs(name+".kubeconfig"), ts.Getenv("NS"), token))
}
