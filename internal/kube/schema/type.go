// Package schema knows what the API server makes of an object's fields: which
// lists have keys, what is replaced whole, and what the server fills in.
//
// A Type describes one place in an object, and is walked in step with the
// object through Field and Item. A nil *Type means "unknown", and every method
// accepts it: maps are then merged by key and lists replaced whole, as
// server-side apply does without a schema. Types are safe for concurrent use.
package schema

import (
	"sync"

	"hull.dev/hull/internal/data/document"
)

// Kind is what a value must be.
type Kind uint8

// The kinds. Quantity and Bytes are text that the server respells.
const (
	Any Kind = iota
	String
	Integer
	Number
	Boolean
	IntOrString
	Quantity
	Bytes
	List
	Struct // declared fields
	Map    // free keys
)

// Type describes one place in an object. One definition is a different Type in
// each place, since a Pod's spec and a template's are not treated alike.
type Type struct {
	kind          Kind
	atomic        bool
	keys          []string
	isSet         bool
	nullable      bool
	dropsZero     bool
	schemaDefault *document.Node

	// name is a built-in definition without its version, such as "core.PodSpec". path leads here
	// from a built-in kind, such as "core.Pod.spec". The table of defaults is keyed by either.
	name, path string
	// parent is the type that has this one under key.
	parent *Type
	key    string

	// The children are made on first use, because schemas are large and recursive.
	source   source
	expanded sync.Once
	fields   map[string]*Type
	element  *Type // of a list, or under any key that is not declared
}

// Kind returns Any for an unknown type.
func (t *Type) Kind() Kind {
	if t == nil {
		return Any
	}
	return t.kind
}

// Field returns the type of a struct's field or of a map's values, or nil.
func (t *Type) Field(key string) *Type {
	if t == nil || t.kind == List {
		return nil
	}
	t.expanded.Do(t.expand)
	if field, declared := t.fields[key]; declared {
		return field
	}
	return t.element
}

// Item returns the type of a list's items, or nil.
func (t *Type) Item() *Type {
	if t == nil {
		return nil
	}
	if t.kind != List && t.kind != Any {
		return nil
	}
	t.expanded.Do(t.expand)
	return t.element
}

// Declares reports whether t is a struct that has a field of that name.
func (t *Type) Declares(key string) bool { return t.Field(key) != nil && t.fields[key] != nil }

// Prunes reports whether t has no place for key, so that the server drops or refuses it.
func (t *Type) Prunes(key string) bool {
	if t.Kind() == Map {
		return t.isBareObject()
	}
	return t.Kind() == Struct && t.Field(key) == nil
}

// isBareObject reports whether a CRD says no more of a map than type: object. The server then prunes all that is in it:
// https://github.com/kubernetes/apiextensions-apiserver/blob/v0.34.0/pkg/apiserver/schema/pruning/algorithm.go
func (t *Type) isBareObject() bool {
	// Kubernetes' own types that hold any JSON look the same, and so does a whole kind that has no schema. Those are definitions.
	if t.source.definition != "" || t.source.schema.Get("additionalProperties") != nil {
		return false
	}
	// A list passes x-kubernetes-preserve-unknown-fields on to its items.
	for ; !t.source.schema.Get(preserveUnknown).IsTrue(); t = t.parent {
		if t.parent.Kind() != List {
			return true
		}
	}
	return false
}

// Atomic reports whether server-side apply replaces a list, map or struct whole.
// It is false for Any: the value's own kind decides, and a list is atomic.
func (t *Type) Atomic() bool { return t != nil && t.atomic }

// Keys returns the fields that identify a list's items, in the schema's order.
// The caller must not change the result.
func (t *Type) Keys() []string {
	if t == nil {
		return nil
	}
	return t.keys
}

// IsSet reports whether a list's items are merged by their value.
func (t *Type) IsSet() bool { return t != nil && t.isSet }

// Default returns the default that the schema states for a field, or nil. The
// schemas of built-in kinds state few; [Type.IsDefault] knows the rest.
func (t *Type) Default() *document.Node {
	if t == nil {
		return nil
	}
	return t.schemaDefault
}

// Nullable reports whether the server keeps a null here. Elsewhere null means unset.
func (t *Type) Nullable() bool { return t != nil && t.nullable }

// DropsZero reports whether the server cannot tell the field's zero value from
// its absence. That holds for the fields of built-in structs that are no
// pointers in Go: for hostPID, but not for allowPrivilegeEscalation.
func (t *Type) DropsZero() bool { return t != nil && t.dropsZero }
