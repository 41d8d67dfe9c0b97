// Package e2e tests hull as people use it: as a process, beside the real
// kubectl, on one sandbox that all tests share. Each test has a namespace, a
// kubeconfig and a home of its own, so that they can run in parallel.
//
//	testdata/TOPIC/*.txtar   one behaviour each, as a transcript (scripts_test.go)
//	../testdata/drift        edits, and the report that each must give (cases_test.go)
//	../README.md, ../docs    their examples are run (docs_test.go)
//
// What needs a loop or the sandbox's proxy is a Go test, built on a terminal.
// To run one script:
//
//	go test ./e2e -run Scripts/drift/secrets -v
//
// The scripts and stories of the topic "pods", and the tests named TestPods..., need real pods (pods_test.go).
// The stories of "real-argocd" need the real Argo CD too (argocd_test.go).
package e2e

import (
	"flag"
	"os"
	"runtime"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"hull.dev/hull/internal/cli"
	"hull.dev/hull/internal/diffcli"
	"hull.dev/hull/internal/sandbox"
)

// programs are put on PATH. Each is this test binary under another name, so it
// needs no build, and a signal reaches it as it would reach the real one.
var programs = map[string]func(){
	"hull":             func() { os.Exit(cli.Main()) },
	"datadiff":         func() { os.Exit(diffcli.Main()) },
	"kubectl-datadiff": func() { os.Exit(diffcli.Main()) },
}

func TestMain(m *testing.M) { testscript.Main(suite{m}, programs) }

type suite struct{ m *testing.M }

func (s suite) Run() int {
	// Much of a test is waiting for controllers. The command line is parsed afterwards, so -parallel still wins.
	if err := flag.Set("test.parallel", strconv.Itoa(max(4, runtime.GOMAXPROCS(0)))); err != nil {
		panic(err)
	}
	flag.Parse()
	needsIsolation := *realPods || *realArgoCD
	if needsIsolation && !sandbox.Isolated() {
		return runIsolated()
	}
	return sandbox.Main(s.m)
}
