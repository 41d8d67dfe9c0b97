package diffcli_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const mainPackage = "hull.dev/hull/cmd/datadiff"

func TestLinksNoClient(t *testing.T) {
	for _, linked := range strings.Fields(goTool(t, "list", "-deps", mainPackage)) {
		if linked == "net" || strings.Contains(linked, "k8s.io/") || strings.HasPrefix(linked, "helm.sh/") {
			t.Errorf("datadiff links %s", linked)
		}
	}
}

// BenchmarkStartUp times the real program from fork to exit, on two files of one line.
func BenchmarkStartUp(b *testing.B) {
	dir := b.TempDir()
	goTool(b, "build", "-o", dir, mainPackage)
	old, current := filepath.Join(dir, "old.yaml"), filepath.Join(dir, "new.json")
	write(b, old, []byte("replicas: 3\n"))
	write(b, current, []byte(`{"replicas": 3}`))
	for b.Loop() {
		check(b, exec.CommandContext(b.Context(), filepath.Join(dir, "datadiff"), old, current).Run())
	}
}

func goTool(t testing.TB, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s", args[0], err, &stderr)
	}
	return string(out)
}
