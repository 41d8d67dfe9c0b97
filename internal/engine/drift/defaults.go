package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// isDefault reports whether the server would put value at key.
//
// Some defaults follow from a sibling, as targetPort does from port, and stay
// when the sibling is edited. So the state's siblings count as well as the running ones.
func isDefault(parent nodes, parentType *schema.Type, key string, value *document.Node) bool {
	return parentType.IsDefault(key, parent.running.With(key, value)) || parentType.IsDefault(key, parent.state.With(key, value))
}

// withoutDefaultEntries returns the running value at key, less the entries that the
// server has added to a map one by one, as it completes a Pod's requests from its limits.
func withoutDefaultEntries(parent nodes, parentType *schema.Type, key string) *document.Node {
	v := parent.field(key)
	t := parentType.Field(key)
	// A schema's own default is for the whole map or not at all.
	if t.Kind() != schema.Map || t.Default() != nil {
		return v.running
	}
	rest := v.running
	for _, f := range v.running.Entries() {
		if v.state.Get(f.Key) == nil && isDefault(parent, parentType, key, document.NewMap(f)) {
			rest = rest.With(f.Key, nil)
		}
	}
	return rest
}

// withEditedKey adds to an aligned item the key fields that someone has changed from their default.
// A port with no protocol is a TCP port, so protocol: UDP is drift, though the manifest does not set the field.
func withEditedKey(aligned *document.Node, item nodes, list *schema.Type) *document.Node {
	for _, key := range manifest.KeyOf(list) {
		v, defaultValue := item.field(key.Key), key.Value
		reliesOnDefault := defaultValue != nil && v.state.IsZero()
		if !reliesOnDefault || v.running.IsZero() {
			continue
		}
		if !document.Equal(v.running, defaultValue) && !document.Equal(v.running, v.accepted) {
			aligned = aligned.With(key.Key, v.running)
		}
	}
	return aligned
}

// copiedFromTemplate reports whether path is a label that the server copied from the pod template.
// It does so for a Job or a ReplicationController that has no labels of its own:
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/apis/batch/v1/defaults.go#L51
func (e *Examination) copiedFromTemplate(path diff.Path) bool {
	if len(path) != 3 || !path.HasPrefix("metadata", "labels") {
		return false
	}
	copiers := []object.GroupKind{object.Job, {Kind: "ReplicationController"}}
	if !slices.Contains(copiers, e.state.ID().GroupKind) || !e.state.Get("metadata", "labels").IsZero() {
		return false
	}
	return document.Equal(path.InNew(e.running.Node), path.InOld(e.state.Get("spec", "template")))
}
