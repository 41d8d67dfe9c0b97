package plan

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/release"
)

// decideSharedCRD is for a CRD from crds/ that exists already. Other releases and teams
// rely on it, and Helm never updates one. So hull updates it only where that loses nothing.
func (s Situation) decideSharedCRD(v drift.Views) (Action, string) {
	runsAs := func(manifest object.Object) bool {
		return len(drift.Examine(drift.Views{State: manifest, Running: v.Running, Type: v.Type}, s.Drift).Drift()) == 0
	}
	// Charts often ship copies of other projects' CRDs. Such a copy counts only when the chart itself has changed it.
	packageChangedIt := v.State.Exists() && !document.Equal(v.State.Node, v.Package.Node)
	switch {
	case s.Action == release.Rollback, s.Chart && !packageChangedIt, runsAs(v.Package):
		return None, ""
	case s.Downgrade:
		return None, "the package is older than the deployed one"
	}
	if lost := firstMissing(v.Running, v.Package); lost != "" {
		return None, "the cluster's has " + document.Printable(lost) + ", which the package's lacks"
	}
	// The CRD is as this release left it.
	if v.State.Exists() && runsAs(v.State) {
		return Update, ""
	}
	// Another release has written it, and the package's defines more.
	if firstMissing(v.Package, v.Running) != "" && onlyInstallersWrote(v.Running) {
		return Update, ""
	}
	return None, "someone else has changed it"
}

// firstMissing names a version or a field that crd defines and other does not, or returns "".
func firstMissing(crd, other object.Object) string {
	others := other.Get("spec", "versions").Elements()
	for _, version := range crd.Get("spec", "versions").Elements() {
		name := version.GetText("name")
		i := slices.IndexFunc(others, func(v *document.Node) bool { return v.GetText("name") == name })
		if i < 0 {
			return "the version " + name
		}
		if version.Get("served").IsTrue() && !others[i].Get("served").IsTrue() {
			return "the version " + name
		}
		if field := missingField(version.Get("schema", "openAPIV3Schema"), others[i].Get("schema", "openAPIV3Schema")); field != "" {
			return "the field " + strings.TrimPrefix(field, ".")
		}
	}
	return ""
}

// missingField returns the path of a field that one OpenAPI schema stores and other would prune, or "". A star stands for any key or item.
func missingField(schema, other *document.Node) string {
	if schema == nil {
		return ""
	}
	if object.KeepsAnyKey(schema) && !object.KeepsAnyKey(other) {
		return ".*"
	}
	for _, f := range schema.Get("properties").Entries() {
		counterpart := cmp.Or(other.Get("properties", f.Key), other.Get("additionalProperties"))
		if counterpart == nil && object.KeepsAnyKey(other) {
			continue
		}
		if inner := missingField(f.Value, counterpart); counterpart == nil || inner != "" {
			return "." + f.Key + inner
		}
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if other.Get(key) == nil {
			continue
		}
		if inner := missingField(schema.Get(key), other.Get(key)); inner != "" {
			return ".*" + inner
		}
	}
	return ""
}

// onlyInstallersWrote reports whether managedFields shows that nobody but hull or Helm has written the CRD's versions.
func onlyInstallersWrote(crd object.Object) bool {
	versions := managed.Field(diff.Fields("spec", "versions"), crd.Node, nil)
	entries := managed.Entries(crd, managed.Everyone)
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(e managed.Entry) bool {
		return e.Owns(versions) && !object.IsInstaller(e.Manager)
	})
}
