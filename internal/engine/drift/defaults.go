package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// isDefault reports whether the server would put value at key. A default that
// follows from a sibling stays when the sibling is edited, so the state's siblings count too.
func isDefault(parent views, parentType *schema.Type, key string, value *document.Node) bool {
	return parentType.IsDefault(key, parent.running.With(key, value)) || parentType.IsDefault(key, parent.state.With(key, value))
}

// withoutDefaultEntries returns the running value at key, less what the server
// added to a map entry by entry, as it completes a Pod's requests from its limits.
func withoutDefaultEntries(parent views, parentType *schema.Type, key string) *document.Node {
	v := parent.field(key)
	t := parentType.Field(key)
	// A schema's own default is for the whole map or not at all.
	if t.Kind() != schema.Map || t.Default() != nil {
		return v.running
	}
	left := v.running
	for _, f := range v.running.Entries() {
		if v.state.Get(f.Key) == nil && isDefault(parent, parentType, key, document.NewMap(f)) {
			left = left.With(f.Key, nil)
		}
	}
	return left
}

// withEditedKey adds to a settled item the key fields that have left their
// default. A port without a protocol is a TCP port, and UDP is another one.
func withEditedKey(settled *document.Node, item views, list *schema.Type) *document.Node {
	for _, f := range manifest.KeyOf(list) {
		v := item.field(f.Key)
		filledIn := f.Value != nil && v.state.IsZero() && !v.running.IsZero()
		if filledIn && !document.Equal(v.running, f.Value) && !document.Equal(v.running, v.accepted) {
			settled = settled.With(f.Key, v.running)
		}
	}
	return settled
}

// copiedFromTemplate reports whether path is a label that a Job or a
// ReplicationController took from its pod template, for lack of its own.
func (e *Examination) copiedFromTemplate(path diff.Path) bool {
	copiers := []object.GroupKind{object.Job, {Kind: "ReplicationController"}}
	if len(path) != 3 || !path.HasPrefix("metadata", "labels") ||
		!slices.Contains(copiers, e.state.ID().GroupKind) || !e.state.Get("metadata", "labels").IsZero() {
		return false
	}
	return document.Equal(path.InNew(e.running.Node), path.InOld(e.state.Get("spec", "template")))
}
