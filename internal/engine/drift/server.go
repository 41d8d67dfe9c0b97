package drift

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
)

// Other installers record no accepted form. For their releases, this file
// uses managedFields to tell a mutating webhook's change from a later edit.

// Window is when an installer wrote the deployed revision, by the server's clock. The zero Window is unknown.
type Window struct {
	// After is when the last failed revision before it ended, and Until when this one did, in RFC 3339.
	After, Until string
	// Began is when it began, by the installer's clock.
	Began time.Time
	// Overtaken says that another revision has begun since.
	Overtaken bool
	// Revision is its number, and Version the resourceVersion of its record.
	Revision int
	Version  string
}

// Always is the Window of an installer that writes an object and its state in one request.
var Always = Window{Until: "9999"}

// madeByServer reports whether a difference is the server's doing, where no accepted form is on record.
//
// Whoever changes or removes a field takes it from its owner. The server and its
// admission webhooks do not, since they act after the owners are recorded. So a
// difference in a field that the installer still owns is theirs, unless the
// installer itself has written something other than the deployed revision.
// https://github.com/kubernetes/apiserver/blob/v0.34.0/pkg/endpoints/handlers/patch.go#L697
func (e *Examination) madeByServer(c diff.Change) bool {
	if e.Accepted.Exists() || c.Order {
		return false
	}
	field := e.fieldInState(c.Path)
	fields := fieldpath.NewSet(field)
	removed := c.New == nil && len(field) == len(c.Path)
	if removed {
		managed.Insert(fields, field, c.Old, manifest.TypeAt(e.Type, c.Path))
	}
	return slices.ContainsFunc(e.entries(), func(entry managed.Entry) bool {
		ownsAll := entry.APIVersion == e.state.APIVersion() && fields.Leaves().Difference(entry.Fields).Empty()
		if !ownsAll || !entry.IsBy(e.options.Tool) {
			return false
		}
		// Even the installer's own write gives up a field that it removes, so it does not matter what it last wrote.
		if removed {
			return true
		}
		return !e.Assumed && e.wroteDeployed(entry)
	})
}

// wroteDeployed reports whether an entry's last write was the deployed revision, or an earlier one that succeeded.
func (e *Examination) wroteDeployed(entry managed.Entry) bool {
	w := e.options.Deployed
	switch {
	case entry.Time <= w.After || entry.Time > w.Until:
		return false
	case entry.Manager == object.Kubectl.Name: // Before 1.19, kubectl had this one name for applies and edits.
		return false
	case entry.Time < w.Until:
		return true
	case w.Overtaken:
		return false
	}
	// Times are whole seconds, and the entry's is the second in which the revision ended.
	return !e.wroteAgain(entry)
}

// wroteAgain reports whether the object was written after the deployed revision, with no other manager to account for that.
func (e *Examination) wroteAgain(installer managed.Entry) bool {
	w := e.options.Deployed
	// Each revision raises the generation by one at most. For a kind that has none, compare with the record's resourceVersion.
	generation := e.Running.Number("metadata", "generation")
	writtenAgain := generation > int64(w.Revision)
	if generation == 0 {
		order, _ := resourceversion.CompareResourceVersion(e.Running.ResourceVersion(), w.Version)
		writtenAgain = order > 0
	}
	accountsForIt := func(other managed.Entry) bool {
		// A write to the status raises the resourceVersion, but not the generation.
		counts := generation == 0 || other.Subresource != "status"
		return counts && !other.SameWriter(installer)
	}
	return writtenAgain && !slices.ContainsFunc(e.entries(), accountsForIt)
}
