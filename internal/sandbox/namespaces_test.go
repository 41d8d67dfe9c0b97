package sandbox

import (
	"os"
	"strings"
	"testing"
)

func TestNoKubeletOutsideTheNamespaces(t *testing.T) {
	for _, pid := range []int{0, os.Getpid()} {
		if _, err := findNamespaces(pid); err == nil {
			t.Errorf("the process %d passes for the init of new namespaces", pid)
		}
	}
	if testing.Short() {
		return
	}
	cluster, err := Start(t.Context(), Options{Pods: true})
	if err == nil {
		cluster.Stop()
		t.Fatal("real pods started without Isolate")
	}
	if !strings.Contains(err.Error(), "sandbox.Isolate") {
		t.Error(err)
	}
}
