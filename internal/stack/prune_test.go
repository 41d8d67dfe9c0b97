package stack

import (
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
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
