package deploy

import (
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/release"
)

func TestChartChangesAreBounded(t *testing.T) {
	long := release.ChartChange{Version: "2.0.0", Description: "Two\nlines " + strings.Repeat("x", 285) + " a-long-secret and more"}
	mask := strings.NewReplacer("a-long-secret", "***").Replace
	got := boundChanges(slices.Repeat([]release.ChartChange{long}, 250), mask)
	if len(got) != 201 || !strings.Contains(got[200].Description, "50 more") {
		t.Fatalf("got %d notes, and the last is %q", len(got), got[len(got)-1].Description)
	}
	first := got[0].Description
	if !strings.HasPrefix(first, "Two lines x") || !strings.HasSuffix(first, "…") {
		t.Errorf("it is not one short line: %q", first)
	}
	if strings.Contains(first, "a-l") {
		t.Errorf("it shows the start of a secret: %q", first)
	}
}
