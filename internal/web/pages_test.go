package web

import (
	"errors"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/watch"
)

func rowWithOneObjectNotReady() row {
	entry := &watch.Entry{Health: []ready.Health{{State: ready.Ready}, {Message: "0 of 2 pods are ready"}}}
	entry.Name = "web"
	return rowOf(watch.Snapshot{}, entry)
}

// The compiler does not check the names in a template, so render the pages that use the most of them.
func TestPagesShowWhatIsNotReady(t *testing.T) {
	one := rowWithOneObjectNotReady()
	var pages strings.Builder
	if err := templates().ExecuteTemplate(&pages, "overview.html", overviewPage{Rows: []row{one}, Problems: 1}); err != nil {
		t.Fatal(err)
	}
	if err := templates().ExecuteTemplate(&pages, "release.html", releasePage{Row: &one, HistoryError: errors.New("forbidden")}); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"◐ 1 of 2 ready", "0 of 2 pods are ready", "The history cannot be read: forbidden"} {
		if !strings.Contains(pages.String(), want) {
			t.Errorf("the pages lack %q", want)
		}
	}
}

func TestFilter(t *testing.T) {
	for f, want := range map[filter]bool{
		{}:                      true,
		{Search: "WEB"}:         true,
		{Search: "web db"}:      false,
		{Show: "problems"}:      true,
		{Show: "unhealthy"}:     true,
		{Show: "drift"}:         false,
		{Show: "no such thing"}: false,
		{Installer: "helm"}:     false,
	} {
		if got := f.matchesRelease(rowWithOneObjectNotReady()); got != want {
			t.Errorf("%+v: got %v, want %v", f, got, want)
		}
	}
}

func TestPlanFileStartsWithTheRisks(t *testing.T) {
	ref := object.Ref{APIVersion: "v1", Kind: "Service", Name: "door"}
	p := plan.Preview{
		Name: "shop", Changed: true, Images: []plan.Image{{From: "a:1", To: "a:2"}},
		Defaults:     []plan.Default{{Value: "replicas", To: document.NewInt(2)}},
		ChartChanges: []release.ChartChange{{Description: "a note"}},
		Resources:    []plan.Resource{{Ref: ref, Action: plan.Update, Fields: []plan.Field{{Path: "folded", Churn: plan.Checksum}}}},
	}
	p.Risks = []risk.Risk{{Kind: risk.Exposure, Message: "<b>open</b>"}}
	var page strings.Builder
	if err := PlanFile(&page, plan.Stack{Releases: []plan.Preview{p}}); err != nil {
		t.Fatal(err)
	}
	rest := page.String()
	for _, want := range []string{"&lt;b&gt;open", "a:1 → a:2", "replicas: (absent) → 2", "a note", "1 checksum in 1 object"} {
		_, after, found := strings.Cut(rest, want)
		if !found {
			t.Fatalf("the page lacks %q, or has it too early", want)
		}
		rest = after
	}
}
