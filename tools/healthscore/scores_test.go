package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hull.dev/hull/internal/engine/ready"
)

func TestScores(t *testing.T) {
	checkout := t.TempDir()
	dir := filepath.Join(checkout, "resource_customizations", "keda.sh", "ScaledJob")
	test := "tests:\n"
	for _, verdict := range []string{"Healthy", "Degraded", "Degraded", "Progressing", "Suspended"} {
		test += "- {healthStatus: {status: " + verdict + "}, inputPath: a.yaml}\n"
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(filepath.Join(dir, "health_test.yaml"), []byte(test), 0o644); err != nil {
		t.Fatal(err)
	}
	samples, err := readSamples(checkout)
	if err != nil {
		t.Fatal(err)
	}
	for i, state := range []ready.State{ready.Ready, ready.Progressing, ready.Ready, refused, ready.Ready} {
		samples[i].health.State = state
	}
	var out strings.Builder
	if err := printScores(&out, samples); err != nil {
		t.Fatal(err)
	}
	got := strings.Join(strings.Fields(out.String()), " ")
	for _, want := range []string{"shipped rules 2 4 50.0%", "all 2 4 50.0%", "healthy 1 1 100.0%", "Degraded 1 1 0 0 0"} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in:\n%s", want, &out)
		}
	}
}
