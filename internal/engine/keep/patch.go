package keep

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// Patch returns the strategic merge patch that gives an object the running values of its findings.
// If the finding is that the object is missing, the patch deletes it.
func Patch(state object.Object, findings []Finding) object.Object {
	if len(findings[0].Path) == 0 {
		return state.Ref().Object().SetText("delete", "$patch")
	}
	changes := make([]diff.Change, len(findings))
	for i, f := range findings {
		changes[i] = diff.Change{Type: diff.Modified, Path: f.Path, Old: f.Rendered, New: f.Running, Order: f.Order}
	}
	// A patch merges the lists of built-in kinds by their keys, and replaces all others.
	t := schema.Builtin(state.APIVersion(), state.Kind())
	before := manifest.Normalize(state, t).Node
	body := object.Object{Node: patchBetween(before, diff.Patch(before, changes), t)}
	body = body.SetText(state.APIVersion(), "apiVersion").SetText(state.Kind(), "kind").SetText(state.Name(), "metadata", "name")
	// A key of stringData would win over the patched one in data, so remove it.
	if state.Get("stringData") != nil {
		for _, f := range body.Get("data").Entries() {
			body = body.Set(document.NewNull(), "stringData", f.Key)
		}
	}
	return body.Set(state.Get("metadata", "namespace"), "metadata", "namespace")
}

// patchBetween returns the strategic merge patch from one value to another, or nil if they are equal.
func patchBetween(before, after *document.Node, t *schema.Type) *document.Node {
	bothAreLists := before.Is(document.List) && after.Is(document.List)
	switch {
	case document.Equal(before, after):
		return nil
	case after == nil:
		return document.NewNull()
	case before.Is(document.Map) && after.Is(document.Map):
		var fields []document.Field
		for _, f := range slices.Concat(before.Fields, after.Fields) {
			fields = append(fields, document.Field{Key: f.Key, Value: patchBetween(before.Get(f.Key), after.Get(f.Key), t.Field(f.Key))})
		}
		return document.NewMap(fields...)
	case bothAreLists && len(t.Keys()) > 0:
		return itemsPatch(before, after, t)
	}
	return after
}

// itemsPatch is patchBetween for a keyed list. It names every item, if only by its key,
// since a patch sets the order of those that it names.
func itemsPatch(before, after *document.Node, t *schema.Type) *document.Node {
	withKey := func(part, item *document.Node) *document.Node {
		for _, key := range t.Keys() {
			part = part.With(key, item.Get(key))
		}
		return part
	}
	items := slices.Clone(after.Items)
	for _, pair := range manifest.PairsByKey(t, before.Items, after.Items) {
		old := before.At(pair.Old)
		switch {
		case pair.New == diff.None:
			items = append(items, withKey(document.NewMap().With("$patch", document.NewString("delete")), old))
		case old != nil:
			items[pair.New] = withKey(patchBetween(old, after.Items[pair.New], t.Item()), old)
		}
	}
	return document.NewList(items...)
}
