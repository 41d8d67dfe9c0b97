package apply

import (
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// A server-side apply removes a field when the applier was its only owner and no
// longer names it. So hull steers what its apply removes by editing managedFields
// first: it takes the fields that must go, and shares those that must stay.

// handoverManager owns the fields that hull has stopped setting, and whose values must stay.
const handoverManager = "hull-handover"

// transfer moves fields between the entries of a running object's managedFields.
type transfer struct {
	tool    object.Tool
	running object.Object
	t       *schema.Type
	// entries are parsed on first use, since most writes move nothing.
	entries []managed.Entry
	// changed says that entries differ from the running object's.
	changed bool
	// changesResult says that without the transfer an obstacle would stay, so that a dry run of the apply alone would mislead.
	changesResult bool
}

func newTransfer(tool object.Tool, running object.Object, t *schema.Type) transfer {
	return transfer{tool: tool, running: running, t: t}
}

// managedFields returns the new value for metadata.managedFields.
func (x *transfer) managedFields() (*document.Node, error) { return managed.Encode(x.entries) }

// ensureEntry returns the index of a manager's entry, and adds an empty one if there is none.
func (x *transfer) ensureEntry(manager, operation string) int {
	if x.entries == nil {
		x.entries = managed.Entries(x.running, managed.Everyone)
	}
	for i, e := range x.entries {
		isWriter := e.Manager == manager && e.Operation == operation
		if isWriter && e.Subresource == "" {
			return i
		}
	}
	x.entries = append(x.entries, managed.Entry{
		Manager: manager, Operation: operation, APIVersion: x.running.APIVersion(), Fields: fieldpath.NewSet(),
	})
	return len(x.entries) - 1
}

// fieldsAt returns the server's name for the field at path, and the set of that field and all inside it.
func (x *transfer) fieldsAt(path diff.Path) (fieldpath.Path, *fieldpath.Set) {
	field := managed.Field(path, x.running.Node, x.t)
	set := fieldpath.NewSet()
	managed.Insert(set, field, path.InNew(x.running.Node), manifest.TypeAt(x.t, path))
	return field, set
}

// takeFields makes the tool the only owner of the fields at paths, so that its next apply removes them.
func (x *transfer) takeFields(paths []diff.Path) {
	for _, path := range paths {
		own := x.ensureEntry(x.tool.Name, managed.Apply)
		// An entry names its fields as its own API version does, so these names may not fit it.
		if x.entries[own].APIVersion != x.running.APIVersion() {
			return
		}
		field, set := x.fieldsAt(path)
		wasOnlyOwner := x.entries[own].Owns(field)
		for i, e := range x.entries {
			if i != own && e.Owns(field) {
				x.entries[i].Fields = e.Fields.RecursiveDifference(set)
				wasOnlyOwner = false
			}
		}
		if !wasOnlyOwner {
			x.entries[own].Fields = x.entries[own].Fields.Union(set)
			x.changed = true
			x.changesResult = true
		}
	}
}

// handOver gives the tool's fields at paths a second owner, so that they survive an apply that no longer names them.
func (x *transfer) handOver(paths []diff.Path) {
	for _, path := range paths {
		field, set := x.fieldsAt(path)
		own := x.ensureEntry(x.tool.Name, managed.Apply)
		second := x.ensureEntry(handoverManager, managed.Update)
		if x.entries[own].Owns(field) {
			x.entries[second].Fields = x.entries[second].Fields.Union(set)
			x.changed = true
		}
	}
}

// adopt takes the fields of whichever tool applied the object before, so that a field
// which the manifest lacks is removed. Controllers and hand edits keep theirs.
func (x *transfer) adopt(body object.Object) {
	wanted := fieldpath.NewSet()
	managed.Insert(wanted, nil, body.Node, x.t)
	x.takeEntries(func(e managed.Entry) bool {
		switch {
		case e.Manager == "kubectl-client-side-apply", object.Helm.Manages(e.Manager), managed.GitOpsTool(e).Name != "":
			return true
		case e.Operation == managed.Apply:
			// An unknown applier counts as the previous installer if it sets one of the manifest's fields.
			return !e.Fields.Leaves().Intersection(wanted.Leaves()).Empty()
		}
		return false
	})
}

// takeEntries moves all fields of the chosen entries to the tool's own.
func (x *transfer) takeEntries(chosen func(managed.Entry) bool) {
	own := x.ensureEntry(x.tool.Name, managed.Apply)
	for i, e := range x.entries {
		canMerge := e.Subresource == "" && e.APIVersion == x.entries[own].APIVersion
		if i == own || !canMerge {
			continue
		}
		if chosen(e) {
			x.entries[own].Fields = x.entries[own].Fields.Union(e.Fields)
			x.entries[i].Fields = fieldpath.NewSet()
			x.changed = true
		}
	}
}
