package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"

	"hull.dev/hull/internal/sandbox"
)

var realPods = flag.Bool("pods", false, "give the sandbox real pods, for the tests that -run names; this needs Linux and root")

// podsTopic is the folder of the scripts, and that of the stories, which need real pods.
const podsTopic = "pods"

func needPods(t *testing.T) {
	t.Helper()
	if !sandbox.Isolated() {
		t.Skip("needs real pods, which make test-pods has")
	}
}

// runIsolated runs this test binary again, in the network of the pods. Nothing can be downloaded from there.
func runIsolated() int {
	tools := []string{"helm3", "stories"}
	if *realArgoCD {
		tools = append(tools, "argocd")
	}
	err := sandbox.Isolate(context.Background(), tools...)
	if err != nil {
		fmt.Fprintln(os.Stderr, "the tests with real pods:", err)
		return 1
	}
	return 0
}
