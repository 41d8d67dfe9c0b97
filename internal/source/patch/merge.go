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

// merger does one strategic merge. No library will do: kustomize's drops the items that repeat a key,
// even in lists that the patch does not touch, and kubectl's takes port 53 of TCP for that of UDP.
type merger struct {
	// likeKustomize sides with kustomize where it differs from kubectl and loses nothing, since helmfile runs it.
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
		return old, nil // It knows its template and its values.
	}
	return patch, nil
}

var nestedKinds = map[schema.Kind]document.Kind{schema.List: document.List, schema.Struct: document.Map, schema.Map: document.Map}

func (m *merger) fields(old, patch *document.Node, t *schema.Type) (*document.Node, error) {
	old, deleted, err := direct(old, patch.Get(directive))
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
		if added := value != nil && old.Get(f.Key) == nil; added && t.Prunes(f.Key) {
			m.unknown = append(m.unknown, f)
		}
		fields = append(fields, document.Field{Key: f.Key, Value: value})
	}
	return old.WithFields(fields), nil
}

// direct follows a $patch directive. It returns what is left to merge into.
func direct(old, how *document.Node) (base *document.Node, deleted bool, err error) {
	switch {
	case how == nil || how.Text == "merge":
		return old, false, nil
	case how.Text == "replace" || how.Text == "delete":
		return nil, how.Text == "delete", nil
	}
	return nil, false, document.Errorf(how.Position(), "%s must be merge, replace or delete", directive)
}

// applyDirectives follows those that kubectl writes beside a map's fields. It returns the map, and the patch without them.
func applyDirectives(old, patch *document.Node, t *schema.Type) (base, rest *document.Node, err error) {
	rest = patch.With(directive, nil)
	for _, f := range patch.Fields {
		if f.Key == retainKeys {
			dropped := func(field document.Field) bool { return !holds(f.Value.Items, document.NewString(field.Key)) }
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

func holds(items []*document.Node, wanted *document.Node) bool {
	return slices.ContainsFunc(items, func(item *document.Node) bool { return document.Equal(item, wanted) })
}

func without(list *document.Node, unwanted []*document.Node) *document.Node {
	if !list.Is(document.List) {
		return list
	}
	return list.WithItems(slices.DeleteFunc(slices.Clone(list.Items), func(item *document.Node) bool { return holds(unwanted, item) }))
}
