// Package document holds parsed data. YAML and JSON files, templates and
// Kubernetes objects all become trees of [Node].
//
// A tree is never changed once it is built, so trees share subtrees freely and
// are safe to read from many goroutines. A nil *Node means "absent", which is
// not the same as null, and every method accepts it. Maps keep their keys in
// byte order. Numbers keep their spelling, so that no digit is lost, and nodes
// keep their file and line, so that an error can point to them.
//
// YAML readers disagree on what unquoted text such as yes or 0644 means, so the
// caller picks a [Dialect]. The YAML library is slow, so the simplest block YAML is
// read and written here (read_block.go, write_block.go), and the rest goes to the library.
package document

import (
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Kind is the type of a value.
type Kind uint8

// The kinds are those of JSON. The scalars come before List, which IsScalar relies on.
const (
	Null Kind = iota
	Bool
	Number
	String
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"null", "boolean", "number", "string", "list", "map"}[k]
}

// Node is one value and the place where it was written.
type Node struct {
	Kind Kind
	// Line counts from 1, and is 0 where unknown. A map's value has the line of its key.
	Line int32
	// Text is a string's content, a number's spelling, "true" or "false". It is empty for null.
	Text string
	// Items are a list's elements.
	Items []*Node
	// Fields are a map's entries, sorted by key, each key once.
	Fields []Field
	// Origin is shared by the nodes of one file, and nil for computed values.
	Origin *Origin
}

// Field is one entry of a map.
type Field struct {
	Key   string
	Value *Node
}

// NewNull returns null.
func NewNull() *Node { return &Node{} }

// NewBool returns a boolean.
func NewBool(b bool) *Node { return &Node{Kind: Bool, Text: strconv.FormatBool(b)} }

// NewString returns a string.
func NewString(s string) *Node { return &Node{Kind: String, Text: s} }

// NewList returns a list that takes ownership of items.
func NewList(items ...*Node) *Node { return &Node{Kind: List, Items: items} }

// NewMap returns a map that takes ownership of fields. The last of two equal
// keys wins, and fields whose value is absent are left out.
func NewMap(fields ...Field) *Node {
	slices.SortStableFunc(fields, byKey)
	unique := fields[:0]
	for i, f := range fields {
		overridden := i+1 < len(fields) && fields[i+1].Key == f.Key
		if f.Value != nil && !overridden {
			unique = append(unique, f)
		}
	}
	return &Node{Kind: Map, Fields: unique}
}

func byKey(a, b Field) int { return strings.Compare(a.Key, b.Key) }

// Is reports whether n is present and of kind k.
func (n *Node) Is(k Kind) bool { return n != nil && n.Kind == k }

// IsScalar reports whether n is present and neither a list nor a map.
func (n *Node) IsScalar() bool { return n != nil && n.Kind < List }

// IsTrue reports whether n is the boolean true.
func (n *Node) IsTrue() bool { return n.Is(Bool) && n.Text == "true" }

// IsZero reports whether n is absent, null, false, 0, "", [] or {}.
func (n *Node) IsZero() bool {
	switch {
	case n == nil:
		return true
	case n.Kind == Bool:
		return !n.IsTrue()
	case n.Kind == Number:
		return canonicalNumber(n.Text) == "0"
	}
	return n.Text == "" && n.children() == 0
}

// children counts a list's items or a map's fields.
func (n *Node) children() int { return len(n.Elements()) + len(n.Entries()) }

// Elements returns a list's items, and nothing for any other value.
func (n *Node) Elements() []*Node {
	if n == nil {
		return nil
	}
	return n.Items
}

// Entries returns a map's fields in key order, and nothing for any other value.
func (n *Node) Entries() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// All yields n and every value inside it.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.walk(yield) }
}

// walk visits n and all inside it, and returns false as soon as yield does.
func (n *Node) walk(yield func(*Node) bool) bool {
	if n == nil {
		return true
	}
	if !yield(n) {
		return false
	}
	for _, item := range n.Items {
		if !item.walk(yield) {
			return false
		}
	}
	for _, f := range n.Fields {
		if !f.Value.walk(yield) {
			return false
		}
	}
	return true
}

// MapScalars returns a copy of the tree in which change has replaced each scalar.
func (n *Node) MapScalars(change func(*Node) *Node) *Node {
	switch {
	case n.Is(List):
		items := slices.Clone(n.Items)
		for i, item := range items {
			items[i] = item.MapScalars(change)
		}
		return n.WithItems(items)
	case n.Is(Map):
		fields := slices.Clone(n.Fields)
		for i, f := range fields {
			fields[i].Value = f.Value.MapScalars(change)
		}
		return n.WithFields(fields)
	}
	return change(n)
}

// HasBytes reports whether a string in the tree is not UTF-8, which neither JSON nor YAML can hold.
func (n *Node) HasBytes() bool {
	return !n.walk(func(inner *Node) bool { return utf8.ValidString(inner.Text) })
}

// At returns a list's item, or nil if there is none at that index.
func (n *Node) At(index int) *Node {
	if items := n.Elements(); index >= 0 && index < len(items) {
		return items[index]
	}
	return nil
}

// Get follows keys through nested maps. It returns nil if one is missing.
func (n *Node) Get(keys ...string) *Node {
	for _, key := range keys {
		i, found := n.search(key)
		if !found {
			return nil
		}
		n = n.Fields[i].Value
	}
	return n
}

// GetText returns the text of the scalar at keys, or "" if there is none.
func (n *Node) GetText(keys ...string) string {
	if found := n.Get(keys...); found != nil {
		return found.Text
	}
	return ""
}

func (n *Node) search(key string) (int, bool) {
	return slices.BinarySearchFunc(n.Entries(), key, func(f Field, key string) int {
		return strings.Compare(f.Key, key)
	})
}

// With returns a copy of the map in which key has the value, or is gone if the
// value is nil. Anything that is not a map counts as an empty one.
func (n *Node) With(key string, value *Node) *Node {
	i, found := n.search(key)
	if !found && value == nil {
		return n
	}
	fields := append(make([]Field, 0, len(n.Entries())+1), n.Entries()...)
	switch {
	case value == nil:
		fields = slices.Delete(fields, i, i+1)
	case found:
		fields[i].Value = value
	default:
		fields = slices.Insert(fields, i, Field{key, value})
	}
	return (&Node{Kind: Map, Fields: fields}).placeAt(n)
}

// WithAt is like With, for a path of keys. It creates any missing maps along the path.
func (n *Node) WithAt(keys []string, value *Node) *Node {
	if len(keys) == 0 {
		return value
	}
	return n.With(keys[0], n.Get(keys[0]).WithAt(keys[1:], value))
}

// WithFields returns a map of the given fields, with the position of n.
func (n *Node) WithFields(fields []Field) *Node { return NewMap(fields...).placeAt(n) }

// WithItems returns a list of the given items, with the position of n.
func (n *Node) WithItems(items []*Node) *Node { return NewList(items...).placeAt(n) }

// WithText returns a string with the position of n.
func (n *Node) WithText(text string) *Node { return NewString(text).placeAt(n) }

// placeAt gives n the position of other. It changes n, so n must not have been shared yet.
func (n *Node) placeAt(other *Node) *Node {
	if other != nil {
		n.Line, n.Origin = other.Line, other.Origin
	}
	return n
}
