package schema

import (
	"slices"
	"sync"

	"hull.dev/hull/internal/data/document"
)

// IsDefault reports whether parent, a value of type t, has at key what the API
// server fills in when the field is unset. Any other value is not a default,
// except where the cluster is free to choose, as with a cluster IP.
//
// A struct counts only if the server creates it: resources: {} does, but not a
// namespaceSelector: {} in a NetworkPolicy, which opens it to every namespace.
// A map that the server fills entry by entry, as a LimitRange's default, counts
// if each of its entries does, so one entry can be asked about by itself.
func (t *Type) IsDefault(key string, parent *document.Node) bool {
	value := parent.Get(key)
	field := t.Field(key)
	switch {
	case value == nil || field == nil:
		return false
	case field.Assigned(), value.Kind == document.Null && t.name != "": // Go's encoder writes some unset fields as null.
		return true
	}
	for _, place := range []string{t.path, t.name} {
		if holds := serverDefaults()[place][key]; holds != nil {
			return holds(candidate{field, value, parent})
		}
	}
	switch {
	case field.schemaDefault != nil:
		return field.amountsTo(field.schemaDefault, value)
	case field.dropsZero && value.Kind == document.Map:
		return field.amountsTo(document.NewMap(), value)
	}
	return field.dropsZero && value.IsZero()
}

// amountsTo reports whether value is want with the defaults inside it filled in.
func (t *Type) amountsTo(want, value *document.Node) bool {
	switch {
	case want.Is(document.List) && value.Is(document.List):
		return slices.EqualFunc(want.Items, value.Items, t.Item().amountsTo)
	case !want.Is(document.Map) || !value.Is(document.Map):
		return document.Equal(want, value)
	}
	for _, f := range want.Fields {
		if !t.Field(f.Key).amountsTo(f.Value, value.Get(f.Key)) {
			return false
		}
	}
	for _, f := range value.Fields {
		if want.Get(f.Key) == nil && !t.IsDefault(f.Key, value) {
			return false
		}
	}
	return true
}

// Assigned reports whether the cluster picks a value when the field is left
// empty, maybe later, after which the field cannot be emptied again.
func (t *Type) Assigned() bool {
	if t == nil || t.parent == nil {
		return false
	}
	switch t.key {
	case "clusterIP", "clusterIPs", "healthCheckNodePort":
		return t.parent.name == "core.ServiceSpec"
	case "nodePort":
		return t.parent.name == "core.ServicePort"
	case "volumeName":
		return t.parent.path == "core.PersistentVolumeClaim.spec"
	case "nodeName":
		return t.parent.path == "core.Pod.spec"
	case "caBundle":
		return t.parent.name != ""
	}
	return false
}

// candidate is a field's value that may be its default.
type candidate struct {
	t             *Type
	value, parent *document.Node
}

// rule reports whether a value is the default of one field. The functions below build the rules of defaults_table.go.
type rule func(candidate) bool

// is returns the rule for a default that is written in JSON.
func is(json string) rule {
	want := sync.OnceValue(func() *document.Node { return mustParse(json) })
	return func(c candidate) bool { return c.t.amountsTo(want(), c.value) }
}

func text(want string) rule {
	return func(c candidate) bool { return c.value.Kind == document.String && c.value.Text == want }
}

func number(want int64) rule {
	return func(c candidate) bool { return document.Equal(c.value, document.NewInt(want)) }
}

// anything is for a value that the cluster chooses.
func anything(candidate) bool { return true }

// never is for a field that has no default.
func never(candidate) bool { return false }

// sameAs is for a field that defaults to the value of a sibling.
func sameAs(sibling string) rule {
	return func(c candidate) bool { return document.Equal(c.value, c.parent.Get(sibling)) }
}

// ifText picks a rule by the text of a sibling.
func ifText(sibling, want string, then, otherwise rule) rule {
	return func(c candidate) bool {
		if c.parent.GetText(sibling) == want {
			return then(c)
		}
		return otherwise(c)
	}
}

// ifSet picks a rule by the presence of a sibling.
func ifSet(sibling string, then, otherwise rule) rule {
	return func(c candidate) bool {
		if c.parent.Get(sibling) != nil {
			return then(c)
		}
		return otherwise(c)
	}
}

// entriesFrom is for a map that takes each missing entry from the first sibling that has it.
func entriesFrom(siblings ...string) rule {
	return func(c candidate) bool {
		for _, f := range c.value.Fields {
			i := slices.IndexFunc(siblings, func(sibling string) bool { return c.parent.Get(sibling, f.Key) != nil })
			if i < 0 || !document.Equal(f.Value, c.parent.Get(siblings[i], f.Key)) {
				return false
			}
		}
		return c.value.Kind == document.Map
	}
}

// eachItem is for a list that the server appends to. It is a default if the server has added every item.
func eachItem(added func(item *document.Node) bool) rule {
	return func(c candidate) bool {
		isUsers := func(item *document.Node) bool { return !added(item) }
		return c.value.Kind == document.List && !slices.ContainsFunc(c.value.Items, isUsers)
	}
}
