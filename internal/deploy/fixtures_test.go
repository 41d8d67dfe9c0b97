package deploy

import (
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
)

var (
	web = object.Owner{Tool: object.Hull, Namespace: "prod", Name: "web"}

	superseded     = release.Revision{Status: release.Superseded}
	deployed       = release.Revision{Status: release.Deployed}
	brokenUpgrade  = release.Revision{Status: release.Failed, Action: release.Upgrade}
	brokenRollback = release.Revision{Status: release.Interrupted, Action: release.Rollback}
)

// historyWith numbers the revisions from 1. Their content is empty.
func historyWith(revisions ...release.Revision) *History {
	head := &release.Release{Owner: web}
	for _, revision := range revisions {
		revision.Number = head.NextNumber()
		head.Append(revision, 0)
	}
	record := &release.Record{Release: head}
	return &History{Release: head, deployed: record, newest: record}
}

func named(apiVersion, kind, name string) object.Object {
	return object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: web.Namespace, Name: name}.Object()
}

func configMap(name string) object.Object { return named("v1", "ConfigMap", name) }

func job(name string) object.Object { return named("batch/v1", "Job", name) }

func withUID(o object.Object, uid string) object.Object { return o.SetText(uid, "metadata", "uid") }

// stepFor returns a step for an object that is running, unless it is to be created, and in the package, unless it is to leave.
func stepFor(action plan.Action, o object.Object) *plan.Step {
	step := &plan.Step{Action: action, Ref: o.Ref(), Views: drift.Views{Package: o, State: o, Running: o}}
	switch action {
	case plan.Create:
		step.State, step.Running = object.Object{}, object.Object{}
	case plan.Delete, plan.Keep:
		step.Package = object.Object{}
	}
	return step
}

func entriesFor(objects ...object.Object) []release.InventoryEntry {
	var entries []release.InventoryEntry
	for _, o := range objects {
		entries = append(entries, release.InventoryEntry{Ref: o.Ref()})
	}
	return entries
}

func touched(objects ...object.Object) map[object.ID]bool {
	ids := map[object.ID]bool{}
	for _, o := range objects {
		ids[o.ID()] = true
	}
	return ids
}

// wantNames compares the names of some objects, in any order, with a list that has spaces between them.
func wantNames(t *testing.T, about string, refs []object.Ref, want string) {
	t.Helper()
	var got []string
	for _, ref := range refs {
		got = append(got, ref.Name)
	}
	if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(strings.FieldsSeq(want))) {
		t.Errorf("%s: got %v, want %s", about, got, want)
	}
}

// wantError checks that the error has a text in it. With no text, there must be no error.
func wantError(t *testing.T, about string, err error, text string) {
	t.Helper()
	if (err == nil) != (text == "") || err != nil && !strings.Contains(err.Error(), text) {
		t.Errorf("%s: got the error %v, want %q", about, err, text)
	}
}
