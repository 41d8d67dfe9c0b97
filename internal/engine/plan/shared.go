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

// decideShared says what becomes of a running CRD that crds/ holds. Other releases
// and teams rely on it, and Helm never writes one. So it is written only where that loses nothing.
func (s Situation) decideShared(v drift.Views) (Action, string) {
	matches := func(manifest object.Object) bool {
		return len(drift.Examine(drift.Views{State: manifest, Running: v.Running, Type: v.Type}, s.Drift).Drift()) == 0
	}
	// Charts ship CRDs that are others' too. One counts only when the chart itself has changed it.
	untouched := s.Chart && (!v.State.Exists() || document.Equal(v.State.Node, v.Package.Node))
	if s.Action == release.Rollback || untouched || matches(v.Package) {
		return None, ""
	}
	lost, gained := lacking(v.Running, v.Package), lacking(v.Package, v.Running)
	switch {
	case s.Downgrade:
		return None, "the package is older than the deployed one"
	case lost != "":
		return None, "the cluster's has " + document.Printable(lost) + ", which the package's lacks"
	case v.State.Exists() && matches(v.State), gained != "" && onlyInstallersWrote(v.Running):
		return Update, ""
	}
	return None, "someone else has changed it"
}

// lacking names a version or a field that one CRD defines and another does not, or nothing.
func lacking(has, other object.Object) string {
	for _, version := range has.Get("spec", "versions").Elements() {
		name := version.GetText("name")
		others := other.Get("spec", "versions").Elements()
		i := slices.IndexFunc(others, func(v *document.Node) bool { return v.GetText("name") == name })
		if i < 0 || version.Get("served").IsTrue() && !others[i].Get("served").IsTrue() {
			return "the version " + name
		}
		if field := lackingField(version.Get("schema", "openAPIV3Schema"), others[i].Get("schema", "openAPIV3Schema")); field != "" {
			return "the field " + strings.TrimPrefix(field, ".")
		}
	}
	return ""
}

func lackingField(has, other *document.Node) string {
	const keepsUnknown = "x-kubernetes-preserve-unknown-fields"
	if has == nil {
		return ""
	}
	open := other.Get(keepsUnknown).IsTrue() || other.Get("additionalProperties") != nil
	if !open && (has.Get(keepsUnknown).IsTrue() || has.Get("additionalProperties") != nil) {
		return ".*"
	}
	for _, f := range has.Get("properties").Entries() {
		counterpart := cmp.Or(other.Get("properties", f.Key), other.Get("additionalProperties"))
		if counterpart == nil && open {
			continue
		}
		if inner := lackingField(f.Value, counterpart); counterpart == nil || inner != "" {
			return "." + f.Key + inner
		}
	}
	for _, key := range []string{"items", "additionalProperties"} {
		if other.Get(key) != nil {
			if inner := lackingField(has.Get(key), other.Get(key)); inner != "" {
				return ".*" + inner
			}
		}
	}
	return ""
}

func onlyInstallersWrote(crd object.Object) bool {
	versions := managed.Field(diff.Fields("spec", "versions"), crd.Node, nil)
	entries := managed.Entries(crd, managed.Everyone)
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(e managed.Entry) bool {
		return e.Owns(versions) && !object.IsInstaller(e.Manager)
	})
}
