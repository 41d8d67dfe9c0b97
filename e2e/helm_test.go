package e2e

import (
	"context"
	"path/filepath"
	"sync"
	"testing"

	"hull.dev/hull/internal/sandbox"
)

var helm3Folder = sync.OnceValues(func() (string, error) { return sandbox.Tools(context.Background(), "helm3") })

func findHelm3(t *testing.T) string {
	t.Helper()
	folder, err := helm3Folder()
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(folder, "helm")
}

// TestEachHelm runs the same scripts for each way in which Helm applies and
// records a release. They call $HELM, and pass $APPLY to its install.
func TestEachHelm(t *testing.T) {
	t.Parallel()
	helm3 := "HELM=" + findHelm3(t)
	const noChoice = "APPLY=--wait=false" // Helm 3 always applies client-side, so this is just a default of its.
	for name, variables := range map[string][]string{
		"3":             {helm3, noChoice},
		"3-configmap":   {helm3, noChoice, "HELM_DRIVER=configmap"},
		"4-client-side": {"HELM=helm", "APPLY=--server-side=false"},
		"4-server-side": {"HELM=helm", "APPLY=--server-side=true"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			runScripts(t, "testdata/helm/each", variables...)
		})
	}
}
