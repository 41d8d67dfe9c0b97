package manifest

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/kube/schema"
)

// Compare returns the changes between two objects of type t.
func Compare(old, new *document.Node, t *schema.Type) []diff.Change {
	return diff.Compare(old, new, diff.Options{Match: Matcher(t)})
}

// Matcher pairs the items of the lists in an object of type t.
func Matcher(t *schema.Type) diff.Matcher {
	return func(path diff.Path, old, new []*document.Node) []diff.Pair {
		return Pairs(TypeAt(t, path), old, new)
	}
}

// TypeAt returns the type of the value at path.
func TypeAt(t *schema.Type, path diff.Path) *schema.Type {
	for _, step := range path {
		if step.IsItem {
			t = t.Item()
		} else {
			t = t.Field(step.Key)
		}
	}
	return t
}

// Whole reports whether server-side apply treats the value as one field.
func Whole(n *document.Node, t *schema.Type) bool {
	if n.Is(document.List) {
		return len(t.Keys()) == 0 && !t.IsSet()
	}
	return !n.Is(document.Map) || t.Atomic()
}

// Pairs matches the items of two lists of type t. In a keyed list or a set the
// old items come first, in order, and then the added ones.
//
// A port's number is its key, yet people think of 8080 changed to 9090 as one
// port. So ports that are left over pair by name, or as the only one on each side.
func Pairs(t *schema.Type, old, new []*document.Node) []diff.Pair {
	pairs := PairsByKey(t, old, new)
	if !IsPorts(t) {
		return pairs
	}
	pairs = joinLeftovers(pairs, func(removed, added diff.Pair) bool {
		name := old[removed.Old].GetText("name")
		return name != "" && name == new[added.New].GetText("name")
	})
	removed := count(pairs, func(p diff.Pair) bool { return p.New == diff.None })
	added := count(pairs, func(p diff.Pair) bool { return p.Old == diff.None })
	return joinLeftovers(pairs, func(_, _ diff.Pair) bool { return removed == 1 && added == 1 })
}

// IsPorts reports whether a list's items are keyed by a port number.
func IsPorts(t *schema.Type) bool {
	return slices.Contains(t.Keys(), "port") || slices.Contains(t.Keys(), "containerPort")
}

// PairsByKey matches items as the server does. Repeats of a key pair in order.
func PairsByKey(t *schema.Type, old, new []*document.Node) []diff.Pair {
	if t.IsSet() {
		return diff.AsSet(old, new)
	}
	oldTexts, oldKeyed := keyTexts(t, old)
	newTexts, newKeyed := keyTexts(t, new)
	if !oldKeyed || !newKeyed {
		return diff.ByContent(old, new)
	}
	key := KeyOf(t)
	pairs := diff.Unordered(oldTexts, newTexts)
	for i, pair := range pairs {
		if pair.Old != diff.None {
			pairs[i].ID = key.Of(old[pair.Old])
		} else {
			pairs[i].ID = key.Of(new[pair.New])
		}
	}
	return pairs
}

// KeyOf returns the key of a keyed list, with its defaults.
func KeyOf(t *schema.Type) diff.Key {
	key := make(diff.Key, len(t.Keys()))
	for i, name := range t.Keys() {
		key[i] = document.Field{Key: name, Value: t.Item().Field(name).Default()}
	}
	return key
}

// keyTexts returns each item's key as a text. It reports false if the list has no key, or an item lacks it.
func keyTexts(t *schema.Type, items []*document.Node) ([]string, bool) {
	key := KeyOf(t)
	texts := make([]string, len(items))
	for i, item := range items {
		for _, f := range key {
			// A null or empty key field is one that the server fills with its default.
			value := item.Get(f.Key)
			isEmpty := value.IsScalar() && value.Text == ""
			if isEmpty && f.Value != nil {
				item = item.With(f.Key, nil)
			}
		}
		id := key.Of(item)
		if id == nil {
			return nil, false
		}
		texts[i] = diff.IDText(id)
	}
	return texts, len(key) > 0
}

// joinLeftovers makes one pair of each removed item and the first added one that is the same.
func joinLeftovers(pairs []diff.Pair, same func(removed, added diff.Pair) bool) []diff.Pair {
	for i := 0; i < len(pairs); i++ {
		if pairs[i].New != diff.None {
			continue
		}
		j := slices.IndexFunc(pairs, func(added diff.Pair) bool { return added.Old == diff.None && same(pairs[i], added) })
		if j > i {
			pairs[i].New = pairs[j].New
			pairs = slices.Delete(pairs, j, j+1)
		}
	}
	return pairs
}

func count(pairs []diff.Pair, counts func(diff.Pair) bool) int {
	n := 0
	for _, pair := range pairs {
		if counts(pair) {
			n++
		}
	}
	return n
}

// Locate follows a path that was found in state into another view of the same
// object, where items may stand elsewhere. It returns the path with the other
// view's indexes as the New ones, and the value there, which is nil if absent.
func Locate(path diff.Path, state, other *document.Node, t *schema.Type) (diff.Path, *document.Node) {
	located := slices.Clone(path)
	for i, step := range path {
		if !step.IsItem {
			state = state.Get(step.Key)
			other = other.Get(step.Key)
			t = t.Field(step.Key)
			continue
		}
		located[i].New = diff.None
		for _, pair := range Pairs(t, state.Elements(), other.Elements()) {
			if isSameItem(pair, step) {
				located[i].New = pair.New
			}
		}
		state = state.At(step.Old)
		other = other.At(located[i].New)
		t = t.Item()
	}
	return located, other
}

// isSameItem reports whether a pair from one comparison and a step from another, both with the same old list, are about one item.
func isSameItem(pair diff.Pair, step diff.Step) bool {
	switch {
	case pair.Old != step.Old:
		return false
	case step.Old != diff.None:
		return true
	case pair.ID != nil: // Both are additions, so only their keys or their indexes can tell.
		return diff.IDText(pair.ID) == diff.IDText(step.ID)
	}
	return pair.New == step.New
}
