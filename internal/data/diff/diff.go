// Package diff compares two trees and names each difference by its path.
//
// Maps are compared key by key. The hard part is to decide which item of the old
// list is which item of the new one, and the caller does that with a [Matcher]:
// datadiff goes by field names, and drift by the cluster's schema. A Matcher is built
// from [ByKey], [ByPosition] and their like. The package knows nothing of clusters.
//
// [Patterns] select changes by path, for --ignore and --fail-on, and [Patch] applies them.
package diff

import (
	"slices"

	"hull.dev/hull/internal/data/document"
)

// Type says what happened at a path.
type Type string

// The types of change, as reports spell them.
const (
	Added     Type = "added"
	Removed   Type = "removed"
	Modified  Type = "modified"
	Unchanged Type = "unchanged"
)

// Change is one difference. A subtree that was added or removed is one change,
// and so is a value that changed its type.
type Change struct {
	Type Type
	Path Path
	// Old and New are nil on the side that lacks the value.
	Old, New *document.Node
	// Order marks a list whose items moved where order has meaning. Old and
	// New then list the items' keys.
	Order bool
	// Move lets Patch put a variable that is added to env in the right place. Variables may change
	// places without that counting as a change. If the new one's index would then put it on the wrong
	// side of a variable that it refers to, or that refers to it, Move holds the unreported Order change.
	Move *Change
	// Masked says that a secret in Old or New has been masked.
	Masked bool
}

// SameValues reports whether two changes have the very same Old and New nodes, as after a cut that removed nothing.
func (c Change) SameValues(other Change) bool { return c.Old == other.Old && c.New == other.New }

// Matcher pairs the items of the two lists at path. It must not keep path.
type Matcher func(path Path, old, new []*document.Node) []Pair

// Options adjust a comparison.
type Options struct {
	// Match is [ByContent] if nil.
	Match Matcher
	// Unchanged also lists the scalars that are equal.
	Unchanged bool
	// Spelling makes 1.2 and 1.20 differ.
	Spelling bool
}

// Equal reports whether a comparison would find nothing.
func (o Options) Equal(old, new *document.Node) bool {
	if o.Spelling {
		return document.SameSpelling(old, new)
	}
	return document.Equal(old, new)
}

// Compare returns the changes from old to new. Within a map the old keys come
// first and the new ones last, each in byte order; within a list the order is
// the Matcher's.
func Compare(old, new *document.Node, options Options) []Change {
	c := comparison{Options: options, old: old, new: new}
	c.values(make(Path, 0, 16), old, new)
	return c.changes
}

func (m Matcher) pair(path Path, old, new []*document.Node) []Pair {
	if m == nil {
		return ByContent(old, new)
	}
	return m(path, old, new)
}

// comparison collects the changes between the roots old and new. Its methods reuse one path, so a change stores a copy.
type comparison struct {
	Options
	old, new *document.Node
	changes  []Change
}

func (c *comparison) add(t Type, path Path, old, new *document.Node) {
	c.changes = append(c.changes, Change{Type: t, Path: slices.Clone(path), Old: old, New: new})
}

func (c *comparison) values(path Path, old, new *document.Node) {
	switch {
	case old == nil && new == nil:
	case old == new && !c.Unchanged: // Trees share subtrees, so this often saves the walk.
	case old == nil:
		c.add(Added, path, nil, new)
	case new == nil:
		c.add(Removed, path, old, nil)
	case old.Is(document.Map) && new.Is(document.Map):
		c.maps(path, old, new)
	case old.Is(document.List) && new.Is(document.List):
		c.lists(path, old, new)
	case !c.Equal(old, new):
		c.add(Modified, path, old, new)
	case c.Unchanged:
		c.add(Unchanged, path, old, new)
	}
}

func (c *comparison) maps(path Path, old, new *document.Node) {
	for _, f := range old.Fields {
		c.values(append(path, Field(f.Key)), f.Value, new.Get(f.Key))
	}
	for _, f := range new.Fields {
		if old.Get(f.Key) == nil {
			c.add(Added, append(path, Field(f.Key)), nil, f.Value)
		}
	}
}

func (c *comparison) lists(path Path, old, new *document.Node) {
	if c.Equal(old, new) {
		if !c.Unchanged {
			return
		}
		new = old // Keys are matched by their text, and equal numbers may be spelt differently.
	}
	pairs := c.Match.pair(path, old.Items, new.Items)
	name := path.Last().Key
	alwaysOrdered := len(pairs) > 0 && pairs[0].Ordered
	var unreported *Change
	switch {
	case alwaysOrdered && Reordered("", old.Items, new.Items, pairs):
		c.changes = append(c.changes, *orderChange(path, pairs, len(old.Items), len(new.Items)))
	case !path.OrderMatters(c.old, c.new):
	case Reordered(name, old.Items, new.Items, pairs):
		c.changes = append(c.changes, *orderChange(path, pairs, len(old.Items), len(new.Items)))
	case name == "env" && additionsNeedMove(new.Items, pairs):
		unreported = orderChange(path, pairs, len(old.Items), len(new.Items))
	}
	for _, pair := range pairs {
		c.values(append(path, Item(pair)), old.At(pair.Old), new.At(pair.New))
		if pair.Old == None { // Only the first addition carries the move.
			c.changes[len(c.changes)-1].Move = unreported
			unreported = nil
		}
	}
}
