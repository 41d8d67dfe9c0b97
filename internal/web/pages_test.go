package web

import (
	"errors"
	"strings"
	"testing"

	"hull.dev/hull/internal/engine/ready"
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
