package deploy

import (
	"errors"
	"testing"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

func TestCheckAdoptable(t *testing.T) {
	head := func(revisions ...release.Revision) *release.Release { return historyWith(revisions...).Release }
	adopted := head(deployed)
	adopted.Adopted = 1
	reinstalled := release.Revision{Status: release.Deployed, Time: time.Unix(1, 0)}
	for about, c := range map[string]struct {
		ours, helms *release.Release
		want        string
	}{
		"only Helm has it":            {head(), head(deployed), ""},
		"half adopted":                {adopted, head(deployed), ""},
		"adopted":                     {adopted, nil, ""},
		"nobody has it":               {head(), nil, "web"},
		"hull installed it":           {head(deployed), nil, "hull's already"},
		"Helm has upgraded it since":  {adopted, head(superseded, deployed), "revision 2 is no part of it"},
		"Helm has installed it again": {adopted, head(reinstalled), "revision 1 is no part of it"},
		"Helm is at work":             {head(), head(deployed, release.Revision{Status: release.Pending}), "is pending"},
	} {
		wantError(t, about, checkAdoptable(c.ours, c.helms, inspect.Target{Namespace: "prod", Name: "web"}), c.want)
	}
}

func TestShouldMove(t *testing.T) {
	helms := object.Owner{Tool: object.Helm, Namespace: "prod", Name: "web"}
	api := object.Owner{Tool: object.Helm, Namespace: "prod", Name: "api"}
	o := configMap("a")
	for about, c := range map[string]struct {
		views   drift.Views
		want    bool
		wantErr string
	}{
		"Helm's":                         {drift.Views{State: o, Running: helms.Mark(o)}, true, ""},
		"moved by an earlier run":        {drift.Views{State: o, Running: web.Mark(o)}, true, ""},
		"stripped of its marks":          {drift.Views{State: o, Running: o}, true, ""},
		"a hook's":                       {drift.Views{Running: o.SetText("pre-install", "metadata", "annotations", "helm.sh/hook")}, true, ""},
		"deleted":                        {drift.Views{State: o}, false, ""},
		"dropped, and made by hand":      {drift.Views{Running: o}, false, ""},
		"dropped, and now another's":     {drift.Views{Running: api.Mark(o)}, false, ""},
		"in the manifest, and another's": {drift.Views{State: o, Running: api.Mark(o)}, false, "belongs to"},
		"unreadable":                     {drift.Views{State: o, Unreadable: errors.New("forbidden")}, false, "cannot be read"},
	} {
		got, err := shouldMove(o.Ref(), c.views, helms)
		wantError(t, about, err, c.wantErr)
		if got != c.want {
			t.Errorf("%s: got %v", about, got)
		}
	}
}

func TestAnAdoptedReleaseOwnsWhatItsFailedUpgradesCreated(t *testing.T) {
	record := func(revision release.Revision, name string) *release.Record {
		return &release.Record{Revision: revision, Content: release.Content{Inventory: entriesFor(configMap(name))}}
	}
	records := []*release.Record{record(superseded, "pruned"), record(deployed, "a"), record(brokenUpgrade, "b"), record(brokenUpgrade, "c")}
	state, current := currentRecords(records)
	accumulateInventories(current)
	wantNames(t, "the state", refsOf(state.Content.Inventory), "a")
	wantNames(t, "the newest", refsOf(records[3].Content.Inventory), "a b c")

	if state, _ := currentRecords(records[2:]); state != records[3] {
		t.Error("with none deployed, the state is not the newest attempt")
	}
}
