package stack

import (
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack/helmfile"
)

func TestInPruneOrder(t *testing.T) {
	of := func(name, installed string, file int, needs ...string) orphan {
		return orphan{head: &release.Release{
			Owner: object.Owner{Namespace: "shop", Name: name}, Order: release.StackOrder{File: file, Needs: needs},
			Secret: object.Ref{}.Object().SetText(installed, "metadata", "creationTimestamp"),
		}}
	}
	for want, orphans := range map[string][]orphan{
		"db operator":       {of("operator", "2", 0), of("db", "1", 0, "shop/operator")},
		"api db operator":   {of("operator", "3", 0), of("db", "2", 0, "/operator"), of("api", "1", 0, "/db")},
		"namesake apart":    {of("apart", "1", 0, "test/namesake"), of("namesake", "2", 0)},
		"second first":      {of("first", "2", 0), of("second", "1", 1)},
		"younger older":     {of("older", "1", 0), of("younger", "2", 0)},
		"needs-a needs-b":   {of("needs-b", "1", 0, "/needs-a"), of("needs-a", "2", 0, "/needs-b")},
		"needing left-late": {of("left-late", "2", 1), of("needing", "1", 0, "/left-late")},
	} {
		var names []string
		for _, l := range inPruneOrder(orphans) {
			names = append(names, l.head.Name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestIsOrphan(t *testing.T) {
	ours := Identity{Name: "shop", Root: "helmfile.yaml", Environment: "live"}
	inFiles := runnerFor(t, "", "{name: web, namespace: shop}, {name: anywhere}, {name: paused, condition: never.enabled}").Files[0].Releases
	for name, c := range map[string]struct {
		namespace, release string
		stack              Identity
		status             release.Status
		want               bool
	}{
		"removed from the file":      {"shop", "old", ours, release.Deployed, true},
		"removed, and it had failed": {"shop", "old", ours, release.Failed, true},
		"moved to another namespace": {"old", "web", ours, release.Deployed, true},
		"still in the file":          {"shop", "web", ours, release.Deployed, false},
		"named with no namespace":    {"old", "anywhere", ours, release.Deployed, false},
		"its condition is false":     {"shop", "paused", ours, release.Deployed, false},
		"uninstalled already":        {"shop", "old", ours, release.Uninstalled, false},
		"of no stack":                {"shop", "old", Identity{}, release.Deployed, false},
		"of another environment":     {"shop", "old", Identity{"shop", "helmfile.yaml", "test"}, release.Deployed, false},
		"of another file":            {"shop", "old", Identity{"shop", "other.yaml", "live"}, release.Deployed, false},
	} {
		head := &release.Release{
			Owner: object.Owner{Namespace: c.namespace, Name: c.release}, Labels: c.stack.labels(), Revisions: []release.Revision{{Status: c.status}},
		}
		if got := isOrphan(head, ours, inFiles); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestTheRecordedOrderSaysWhatMustOutliveWhat(t *testing.T) {
	s := runnerFor(t, "", chain, "{name: later}")
	s.Identity.Name = "shop"
	byName := map[string]orphan{}
	for _, r := range releasesOf(s.Files) {
		byName[r.Name] = orphan{head: &release.Release{Owner: object.Owner{Namespace: "default", Name: r.Name}, Order: *s.orderOf(r)}}
	}
	for pair, want := range map[string]bool{
		"db web": true, "operator web": true, "web later": true, "web db": false, "other web": false, "later web": false, "web web": false,
	} {
		name, other, _ := strings.Cut(pair, " ")
		if got := byName[name].mustOutlive(byName[other]); got != want {
			t.Errorf("%s must outlive %s: got %v", name, other, got)
		}
	}
}

func TestOnlyAWholeStackIsPruned(t *testing.T) {
	named := Identity{Name: "shop"}
	for want, s := range map[string]*Runner{
		"nothing can be pruned, since a selector leaves some releases out": {Identity: named, Stack: &helmfile.Stack{}, Selective: true},
		"nothing can be pruned, since a.yaml was skipped":                  {Identity: named, Stack: &helmfile.Stack{Skipped: []string{"a.yaml"}}},
	} {
		if _, err := s.toPrune(t.Context(), func([]plan.Left) error { return nil }); err == nil || err.Error() != want {
			t.Errorf("got the error %v, want %q", err, want)
		}
		if orphans, err := s.findOrphans(t.Context()); orphans != nil || err != nil {
			t.Errorf("a plan got the orphans %v and %v", orphans, err)
		}
	}
}
