package watch

import (
	"slices"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
)

func TestEventsBetween(t *testing.T) {
	ref := kube.Secrets.Ref("apps", "web")
	viewOf := func(resources ...drift.Resource) view {
		entry := emptyEntry(web, object.Hull)
		entry.Found.Resources = resources
		return view{entries: map[Key]*Entry{web: entry}}
	}
	edited := func(running, clock string, masked bool) view {
		return viewOf(drift.Resource{Ref: ref, Status: drift.Differs, Fields: []drift.Field{{
			Path: "data.a", ClusterDrift: true, Running: document.NewString(running), Masked: masked,
			ChangedBy: &drift.Author{Manager: "kubectl-edit", Time: clock},
		}}})
	}
	died := viewOf()
	died.entries[web].died = true
	const drifted, resolved = "drift apps/web Secret/web data.a", "resolved apps/web Secret/web data.a"

	for _, c := range []struct {
		about         string
		before, after view
		want          []string
	}{
		{"an edit", viewOf(), edited("x", "12:00", false), []string{drifted}},
		{"another value", edited("x", "12:00", false), edited("y", "12:00", false), []string{drifted}},
		{"a later write of the same value", edited("x", "12:00", false), edited("x", "13:00", false), nil},
		{"a masked value, compared again", edited("x", "12:00", true), edited("x", "12:00", true), nil},
		{"a masked value, written again", edited("x", "12:00", true), edited("x", "13:00", true), []string{drifted}},
		{"put back", edited("x", "12:00", false), viewOf(), []string{resolved}},
		{"uninstalled", edited("x", "12:00", false), view{}, []string{resolved}},
		{"unreadable", edited("x", "12:00", false), viewOf(drift.Resource{Ref: ref, Status: drift.Unknown}), []string{"drift apps/web Secret/web (unknown)"}},
		{"a run has died", viewOf(), died, []string{"drift apps/web (unfinished)"}},
	} {
		var got []string
		for _, e := range eventsBetween(c.before, c.after) {
			got = append(got, e.Event+" "+e.Subject())
			if e.Event == Resolved && e.Running != nil {
				t.Errorf("%s: a resolved event has the value %v", c.about, e.Running)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
}

func TestReady(t *testing.T) {
	whole, starting, down := Condition{Complete: true}, Condition{}, Condition{Stale: "connection refused"}
	for _, c := range []struct {
		clusters []Condition
		want     bool
	}{
		{[]Condition{whole}, true},
		{[]Condition{whole, starting}, false},
		{[]Condition{down, whole}, true},
		{[]Condition{down}, false},
	} {
		if got := (Snapshot{Clusters: c.clusters}).Ready(); got != c.want {
			t.Errorf("%v: got %t", c.clusters, got)
		}
	}
}
