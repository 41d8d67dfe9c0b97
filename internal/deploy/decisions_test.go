package deploy

import (
	"testing"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
)

func historyWith(revisions ...release.Revision) *history {
	head := &release.Release{}
	for _, revision := range revisions {
		revision.Number = head.NextNumber()
		head.Append(revision, 0)
	}
	return &history{Release: head}
}

func TestRollbackTarget(t *testing.T) {
	old, current := release.Revision{Status: release.Superseded}, release.Revision{Status: release.Deployed}
	brokenUpgrade := release.Revision{Status: release.Failed, Action: release.Upgrade}
	brokenRollback := release.Revision{Status: release.Interrupted, Action: release.Rollback}
	for about, c := range map[string]struct {
		history     *history
		asked, want int
	}{
		"the one before":                       {historyWith(old, old, current), 0, 2},
		"the one that is named":                {historyWith(old, old, current), 1, 1},
		"the deployed one, after a broken run": {historyWith(old, current, brokenUpgrade), 0, 2},
		"the rollback that did not finish":     {historyWith(old, current, brokenRollback), 0, 3},
		"none, with no earlier one":            {historyWith(current), 0, 0},
		"none, for an unknown number":          {historyWith(current), 9, 0},
	} {
		got, err := rollbackTarget(c.history, c.asked)
		if (err != nil) != (c.want == 0) || err == nil && got.Number != c.want {
			t.Errorf("%s: got %v, %v; want revision %d", about, got, err, c.want)
		}
	}
}

func TestSameInputs(t *testing.T) {
	contentOf := func(set string) release.Content {
		overrides := []values.Override{{Flag: values.Set, Arg: set}}
		given, err := values.Own.Apply(nil, overrides)
		check(t, err)
		return release.Content{Inputs: release.Inputs{Overrides: overrides}, Given: given}
	}
	for other, want := range map[string]bool{"b=2,a=1": true, "a=1,b=3": false, "a=1,b=2,c=null": false} {
		if got := sameInputs(contentOf("a=1,b=2"), contentOf(other), values.Own); got != want {
			t.Errorf("--set %s: got %v", other, got)
		}
	}
}

func TestOnlyAnEarlierVersionOfOnePackageIsOlder(t *testing.T) {
	deployed := release.Package{Name: "web", Version: "1.10.0"}
	for pkg, want := range map[release.Package]bool{
		{Name: "web", Version: "1.9.0"}: true, {Name: "web", Version: "1.10.0"}: false,
		{Name: "api", Version: "1.0.0"}: false, {Name: "web", Version: "latest"}: false,
	} {
		if got := isOlder(pkg, deployed); got != want {
			t.Errorf("%v: got %v", pkg, got)
		}
	}
}
