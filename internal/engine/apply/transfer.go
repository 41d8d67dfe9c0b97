package apply

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// handoverManager owns the fields that hull has stopped setting, and whose
// values must stay. The server resets a field that loses its last owner.
const handoverManager = "hull-handover"

// transfer moves fields between the entries of a running object's managedFields.
type transfer struct {
	tool    object.Tool
	running object.Object
	t       *schema.Type
	entries []managed.Entry
	changed bool
	// blocking says that the apply would be wrong without the transfer, and so would a dry run.
	blocking bool
}

func newTransfer(tool object.Tool, running object.Object, t *schema.Type) transfer {
	return transfer{tool: tool, running: running, t: t}
}

func (x *transfer) needed() bool { return x.changed }

func (x *transfer) managedFields() (*document.Node, error) { return managed.Encode(x.entries) }

// entry returns the index of a manager's entry, which it adds if need be.
func (x *transfer) entry(manager, operation string) int {
	if x.entries == nil {
		x.entries = managed.Entries(x.running, managed.Everyone)
	}
	i := slices.IndexFunc(x.entries, func(e managed.Entry) bool {
		return e.Manager == manager && e.Operation == operation && e.Subresource == ""
	})
	if i < 0 {
		i = len(x.entries)
		x.entries = append(x.entries, managed.Entry{
			Manager: manager, Operation: operation, APIVersion: x.running.APIVersion(), Fields: fieldpath.NewSet(),
		})
	}
	return i
}

func (x *transfer) fieldsAt(path diff.Path) (fieldpath.Path, *fieldpath.Set) {
	field := managed.Field(path, x.running.Node, x.t)
	set := fieldpath.NewSet()
	managed.Insert(set, field, path.InNew(x.running.Node), manifest.TypeAt(x.t, path))
	return field, set
}

// claim makes the tool the only owner of the fields at paths.
func (x *transfer) claim(paths []diff.Path) {
	for _, path := range paths {
		own := x.entry(x.tool.Name, managed.Apply)
		// An entry names its fields as its own version of the API does.
		if x.entries[own].APIVersion != x.running.APIVersion() {
			return
		}
		field, set := x.fieldsAt(path)
		alone := x.entries[own].Owns(field)
		for i, e := range x.entries {
			if i != own && e.Owns(field) {
				x.entries[i].Fields = e.Fields.RecursiveDifference(set)
				alone = false
			}
		}
		if !alone {
			x.entries[own].Fields = x.entries[own].Fields.Union(set)
			x.changed, x.blocking = true, true
		}
	}
}

// handOver gives the tool's fields at paths a second owner, so that they outlive its apply.
func (x *transfer) handOver(paths []diff.Path) {
	for _, path := range paths {
		field, set := x.fieldsAt(path)
		own := x.entry(x.tool.Name, managed.Apply)
		if heir := x.entry(handoverManager, managed.Update); x.entries[own].Owns(field) {
			x.entries[heir].Fields = x.entries[heir].Fields.Union(set)
			x.changed = true
		}
	}
}

// adopt takes over the fields of whatever applied the object before, so that a
// field which the manifest drops is removed. Controllers and edits keep theirs.
func (x *transfer) adopt(body object.Object) {
	wanted := fieldpath.NewSet()
	managed.Insert(wanted, nil, body.Node, x.t)
	x.takeOver(func(e managed.Entry) bool {
		clientSide := e.Manager == "kubectl-client-side-apply" || object.Helm.Manages(e.Manager)
		if clientSide || managed.GitOpsTool(e, x.running).Name != "" {
			return true
		}
		return e.Operation == managed.Apply && !e.Fields.Leaves().Intersection(wanted.Leaves()).Empty()
	})
}

// takeOver moves all fields of some entries to the tool's own.
func (x *transfer) takeOver(chosen func(managed.Entry) bool) {
	own := x.entry(x.tool.Name, managed.Apply)
	for i, e := range x.entries {
		if i != own && e.Subresource == "" && e.APIVersion == x.entries[own].APIVersion && chosen(e) {
			x.entries[own].Fields = x.entries[own].Fields.Union(e.Fields)
			x.entries[i].Fields = fieldpath.NewSet()
			x.changed = true
		}
	}
}
