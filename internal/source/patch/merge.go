package patch

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// The directives of a strategic merge. The last two are followed by the name of a list.
const (
	directive  = "$patch"
	retainKeys = "$retainKeys"
	deleteFrom = "$deleteFromPrimitiveList/"
	setOrder   = "$setElementOrder/"
)

// merger does one strategic merge. Neither library will do:
//   - kustomize's drops list items that repeat a key, even in lists that the patch does not touch.
//     See https://github.com/kubernetes-sigs/kustomize/issues/3426.
//   - kubectl's pairs ports by number alone, and so takes TCP port 53 for UDP port 53.
//     See https://github.com/kubernetes/kubernetes/issues/105610.
type merger struct {
	// likeKustomize follows kustomize where it differs from kubectl without losing data. helmfile patches with kustomize.
	likeKustomize bool
	// shadowed are the object's list items that a later one overrides.
	shadowed map[*document.Node]bool
	// unknown are the fields that the patch adds, and that the schema does not have.
	unknown []document.Field
}

func (m *merger) object(o object.Object, patch *document.Node, t *schema.Type) (*document.Node, error) {
	m.shadowed = map[*document.Node]bool{}
	manifest.WithoutShadowed(o, t, func(item, _ *document.Node) { m.shadowed[item] = true })
	return m.value("", o.Node, patch, t)
}

// value returns what the field of that key becomes, or nil if the patch removes it.
func (m *merger) value(key string, old, patch *document.Node, t *schema.Type) (*document.Node, error) {
	wanted, isNested := nestedKinds[t.Kind()]
	switch {
	case patch.Is(document.Null):
		return nil, nil
	case isNested && patch.Kind != wanted:
		return nil, document.Errorf(patch.Position(), "%q must be a %s, not a %s", key, wanted, patch.Kind)
	case patch.Is(document.Map):
		return m.fields(old, patch, t)
	case patch.Is(document.List):
		return m.list(key, old, patch, t)
	case document.Equal(old, patch):
		return old, nil // The old node knows its template, and the values that went into it.
	}
	return patch, nil
}

var nestedKinds = map[schema.Kind]document.Kind{schema.List: document.List, schema.Struct: document.Map, schema.Map: document.Map}

func (m *merger) fields(old, patch *document.Node, t *schema.Type) (*document.Node, error) {
	old, deleted, err := followPatchDirective(old, patch.Get(directive))
	if deleted || err != nil {
		return nil, err
	}
	if !old.Is(document.Map) {
		old = patch.WithFields(nil)
	}
	if old, patch, err = applyDirectives(old, patch, t); err != nil {
		return nil, err
	}
	fields := slices.Clone(old.Fields)
	for _, f := range patch.Fields {
		value, err := m.value(f.Key, old.Get(f.Key), f.Value, t.Field(f.Key))
		if err != nil {
			return nil, err
		}
		added := value != nil && old.Get(f.Key) == nil
		if added && t.Prunes(f.Key) {
			m.unknown = append(m.unknown, f)
		}
		fields = append(fields, document.Field{Key: f.Key, Value: value})
	}
	return old.WithFields(fields), nil
}

// followPatchDirective acts on $patch. It returns what is left to merge into, which is nothing for replace and delete.
func followPatchDirective(old, how *document.Node) (base *document.Node, deleted bool, err error) {
	switch {
	case how == nil || how.Text == "merge":
		return old, false, nil
	case how.Text == "replace" || how.Text == "delete":
		return nil, how.Text == "delete", nil
	}
	return nil, false, document.Errorf(how.Position(), "%s must be merge, replace or delete", directive)
}

// applyDirectives acts on $retainKeys, $deleteFromPrimitiveList and $setElementOrder, which kubectl
// writes beside a map's fields. It returns the changed map, and the patch without its directives.
func applyDirectives(old, patch *document.Node, t *schema.Type) (base, rest *document.Node, err error) {
	rest = patch.With(directive, nil)
	for _, f := range patch.Fields {
		if f.Key == retainKeys {
			dropped := func(field document.Field) bool { return !containsEqual(f.Value.Items, document.NewString(field.Key)) }
			old = old.WithFields(slices.DeleteFunc(slices.Clone(old.Fields), dropped))
		} else if key, found := strings.CutPrefix(f.Key, deleteFrom); found {
			old = old.With(key, without(old.Get(key), f.Value.Items))
		} else if key, found := strings.CutPrefix(f.Key, setOrder); found {
			rest = rest.With(key, inOrder(f.Value, old.Get(key), patch.Get(key), t.Field(key)))
		} else {
			continue
		}
		if !f.Value.Is(document.List) {
			return nil, nil, document.Errorf(f.Value.Position(), "%q must be a list", f.Key)
		}
		rest = rest.With(f.Key, nil)
	}
	return old, rest, nil
}

func containsEqual(items []*document.Node, wanted *document.Node) bool {
	return slices.ContainsFunc(items, func(item *document.Node) bool { return document.Equal(item, wanted) })
}

func without(list *document.Node, unwanted []*document.Node) *document.Node {
	if !list.Is(document.List) {
		return list
	}
	isUnwanted := func(item *document.Node) bool { return containsEqual(unwanted, item) }
	return list.WithItems(slices.DeleteFunc(slices.Clone(list.Items), isUnwanted))
}
