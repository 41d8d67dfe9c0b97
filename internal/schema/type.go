// Package schema knows what the API server makes of an object's fields: which
// lists have keys, what is replaced whole, and what the server fills in.
//
// A Type describes one place in an object, and is walked in step with the
// object through Field and Item. A nil *Type means "unknown", and every method
// accepts it: maps are then merged by key and lists replaced whole, as
// server-side apply does without a schema. Types are safe for concurrent use.
package schema

import "hull.dev/hull/internal/document"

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

// Type describes one place in an object.
type Type struct{}

// Kind returns Any for an unknown type.
func (t *Type) Kind() Kind { return Any }

// Field returns the type of a struct's field or of a map's values.
func (t *Type) Field(key string) *Type { return nil }

// Item returns the type of a list's items.
func (t *Type) Item() *Type { return nil }

// Atomic reports whether server-side apply replaces the value whole.
func (t *Type) Atomic() bool { return false }

// Keys returns the fields that identify a list's items.
func (t *Type) Keys() []string { return nil }

// IsSet reports whether a list's items are merged by value.
func (t *Type) IsSet() bool { return false }

// Default returns the schema's default.
func (t *Type) Default() *document.Node { return nil }

// Nullable reports whether null is a value here.
func (t *Type) Nullable() bool { return false }

// DropsZero reports whether the zero value is the same as absence.
func (t *Type) DropsZero() bool { return false }

// IsDefault reports whether the server fills in parent's value for key.
func (t *Type) IsDefault(key string, parent *document.Node) bool { return false }

// Assigned reports whether the cluster picks the value.
func (t *Type) Assigned() bool { return false }

// Rivals returns the fields that cannot be set together with key.
func (t *Type) Rivals(key string) []string { return nil }

// Excluded returns the fields that parent's discriminator forbids.
func (t *Type) Excluded(parent *document.Node) []string { return nil }
