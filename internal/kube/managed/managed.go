// Package managed reads and edits metadata.managedFields, in which the server
// records which program last wrote each field.
//
// Each entry has a manager's name and the set of fields that it owns. hull uses
// them to name the author of an edit, and to steer what a server-side apply
// removes. Anyone can wipe them, so finding drift must never depend on them.
package managed

import (
	"bytes"
	"cmp"
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// The operations that an entry can have.
const (
	Apply  = "Apply"
	Update = "Update"
)

// Entry is the fields that one manager owns.
type Entry struct {
	Manager, Operation, Subresource, APIVersion string
	// Time is when the manager last wrote, in RFC 3339, if the server noted it.
	Time   string
	Fields *fieldpath.Set

	// ofApplicationController says that this is Argo CD at work on an Application, and not its apply of a manifest.
	ofApplicationController bool
}

// Entries returns the entries of the wanted managers. Parsing their fields is costly; see [Writers].
func Entries(o object.Object, wanted func(manager string) bool) []Entry {
	var entries []Entry
	for _, n := range o.Get("metadata", "managedFields").Elements() {
		if !wanted(n.GetText("manager")) {
			continue
		}
		fields := fieldpath.NewSet()
		// The server has validated the set. One that is absent owns nothing.
		_ = fields.FromJSON(bytes.NewReader(cmp.Or(n.Get("fieldsV1"), document.NewMap()).JSON()))
		entry := writerOf(n, o)
		entry.APIVersion = n.GetText("apiVersion")
		entry.Fields = fields
		entries = append(entries, entry)
	}
	return entries
}

// writerOf reads who wrote one of an object's entries, how and when.
func writerOf(n *document.Node, o object.Object) Entry {
	e := Entry{
		Manager: n.GetText("manager"), Operation: n.GetText("operation"), Subresource: n.GetText("subresource"), Time: n.GetText("time"),
	}
	if e.Manager == ArgoController && object.ArgoApplication.Is(o) {
		e.ofApplicationController = !tracks(n.Get("fieldsV1"))
	}
	return e
}

// Everyone makes [Entries] return all entries.
func Everyone(string) bool { return true }

// Encode returns the value for metadata.managedFields. It leaves out the entries that own nothing.
func Encode(entries []Entry) (*document.Node, error) {
	var items []*document.Node
	for _, e := range entries {
		if e.Fields.Empty() {
			continue
		}
		data, err := e.Fields.ToJSON()
		if err != nil {
			return nil, err
		}
		fields, err := document.FromJSON(data)
		if err != nil {
			return nil, err
		}
		item := document.NewMap().With("fieldsV1", fields)
		for key, text := range map[string]string{
			"manager": e.Manager, "operation": e.Operation, "subresource": e.Subresource,
			"apiVersion": e.APIVersion, "time": e.Time, "fieldsType": "FieldsV1",
		} {
			if text != "" {
				item = item.With(key, document.NewString(text))
			}
		}
		items = append(items, item)
	}
	return document.NewList(items...), nil
}

// Owns reports whether the entry has the field, or one inside it.
func (e Entry) Owns(field fieldpath.Path) bool {
	inside := e.Fields
	for _, element := range field {
		inside = inside.WithPrefix(element)
	}
	return e.Fields.Has(field) || !inside.Empty()
}

// AnyOwns reports whether one of the entries has the field, or one inside it.
func AnyOwns(entries []Entry, field fieldpath.Path) bool {
	return slices.ContainsFunc(entries, func(e Entry) bool { return e.Owns(field) })
}

// Latest returns the owner of a field that wrote last.
func Latest(entries []Entry, field fieldpath.Path) (latest Entry, found bool) {
	for _, e := range entries {
		if e.Owns(field) && e.Time >= latest.Time {
			latest, found = e, true
		}
	}
	return latest, found
}

// Field returns managedFields' name for the field at path. The path's New indexes must be
// those of running. A path into an atomic value gives that value's name, since it has one owner.
func Field(path diff.Path, running *document.Node, t *schema.Type) fieldpath.Path {
	var field fieldpath.Path
	for _, step := range path {
		switch {
		case manifest.Whole(running, t):
			return field
		case step.IsItem:
			running = running.At(step.New)
			field = append(field, itemElement(running, t))
			t = t.Item()
		default:
			field = append(field, fieldpath.FieldNameElement(step.Key))
			running = running.Get(step.Key)
			t = t.Field(step.Key)
		}
	}
	return field
}

// Insert adds to set the field and every field inside its value n.
func Insert(set *fieldpath.Set, field fieldpath.Path, n *document.Node, t *schema.Type) {
	if len(field) > 0 {
		set.Insert(field)
	}
	if manifest.Whole(n, t) {
		return
	}
	field = slices.Clip(field)
	for _, f := range n.Fields {
		Insert(set, append(field, fieldpath.FieldNameElement(f.Key)), f.Value, t.Field(f.Key))
	}
	for _, item := range n.Items {
		Insert(set, append(field, itemElement(item, t)), item, t.Item())
	}
}

// Only returns the parts of n that are in the set, or nil if there are none.
func Only(n *document.Node, set *fieldpath.Set, t *schema.Type) *document.Node {
	if manifest.Whole(n, t) {
		return n
	}
	part := func(element fieldpath.PathElement, child *document.Node, t *schema.Type) *document.Node {
		if inside := set.WithPrefix(element); !inside.Empty() {
			return Only(child, inside, t)
		}
		if set.Members.Has(element) && manifest.Whole(child, t) {
			return child
		}
		return nil
	}
	var fields []document.Field
	for _, f := range n.Fields {
		f.Value = part(fieldpath.FieldNameElement(f.Key), f.Value, t.Field(f.Key))
		if f.Value != nil {
			fields = append(fields, f)
		}
	}
	var items []*document.Node
	for _, item := range n.Items {
		if owned := part(itemElement(item, t), item, t.Item()); owned != nil {
			for _, key := range t.Keys() { // A part of an item is useless without its key.
				owned = owned.With(key, item.Get(key))
			}
			items = append(items, owned)
		}
	}
	switch {
	case fields != nil:
		return document.NewMap(fields...)
	case items != nil:
		return document.NewList(items...)
	}
	return nil
}

// Union returns the fields that any of the entries has.
func Union(entries []Entry) *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, e := range entries {
		all = all.Union(e.Fields)
	}
	return all
}

// SameWriter reports whether the server would keep two entries as one. See BuildManagerIdentifier in
// https://github.com/kubernetes/apimachinery/blob/v0.34.0/pkg/util/managedfields/internal/managedfields.go
func (e Entry) SameWriter(other Entry) bool {
	switch {
	case e.Manager != other.Manager, e.Operation != other.Operation, e.Subresource != other.Subresource:
		return false
	case e.Operation == Apply: // An applier has one entry, whichever version it uses.
		return true
	}
	return e.APIVersion == other.APIVersion
}

// itemElement returns managedFields' name for an item of a list: its value in a set, and otherwise its key.
func itemElement(item *document.Node, list *schema.Type) fieldpath.PathElement {
	if list.IsSet() {
		return fieldpath.ValueElement(value.NewValueInterface(item.Native()))
	}
	var key value.FieldList
	for _, f := range manifest.KeyOf(list) {
		if part := cmp.Or(item.Get(f.Key), f.Value); part != nil { // f.Value is the default, as TCP is for protocol.
			key = append(key, value.Field{Name: f.Key, Value: value.NewValueInterface(part.Native())})
		}
	}
	key.Sort()
	return fieldpath.PathElement{Key: &key}
}
