package values

import (
	"slices"

	"hull.dev/hull/internal/data/document"
)

// Entry is one value with the keys that lead to it.
type Entry struct {
	Keys  []string
	Value *document.Node
}

// Key returns the keys as --set spells them.
func (s Entry) Key() (dotted string) {
	for _, key := range s.Keys {
		dotted = Child(dotted, key)
	}
	return dotted
}

// Leaves returns the values of a tree that hold no keys themselves, in order. A list is one value, and so is an empty map.
func Leaves(tree *document.Node) []Entry { return appendLeafEntries(nil, nil, tree) }

func appendLeafEntries(all []Entry, keys []string, n *document.Node) []Entry {
	if len(n.Entries()) == 0 && len(keys) > 0 {
		return append(all, Entry{keys, n})
	}
	for _, f := range n.Entries() {
		all = appendLeafEntries(all, append(slices.Clip(keys), f.Key), f.Value)
	}
	return all
}

// Entries returns what the overrides set. Unlike the tree of Apply, it has the nulls that remove a default.
func (g Grammar) Entries(overrides []Override) ([]Entry, error) {
	tree, err := g.Apply(nil, overrides)
	if err != nil {
		return nil, err
	}
	for _, dotted := range g.Keys(overrides) {
		if keys := absentKeys(tree, dotted); keys != nil {
			tree = tree.WithAt(keys, document.NewNull())
		}
	}
	return Leaves(tree), nil
}

// absentKeys returns the keys of a path that leads through maps to nothing, and nil for any other.
func absentKeys(tree *document.Node, dotted string) (keys []string) {
	p, _ := parsePath(dotted) // A key that --set cannot spell has no steps.
	for _, s := range p {
		if tree != nil && !tree.Is(document.Map) {
			return nil
		}
		keys = append(keys, s.key)
		tree = tree.Get(s.key)
	}
	if tree != nil {
		return nil
	}
	return keys
}
