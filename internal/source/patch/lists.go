package patch

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// mergedSets are the lists of plain values that a strategic merge adds to. It replaces the others.
var mergedSets = []string{"finalizers", "podCIDRs"}

// list merges a list whose items have a key, item by item, and replaces any other.
func (m *merger) list(key string, old, patch *document.Node, t *schema.Type) (*document.Node, error) {
	var named []*document.Node
	for _, item := range patch.Items {
		if item.Get(directive) == nil || len(item.Fields) > 1 {
			named = append(named, item)
			continue
		}
		// An item that has nothing but $patch applies to the whole list.
		base, deleted, err := followPatchDirective(old, item.Get(directive))
		if deleted || err != nil {
			return nil, err
		}
		old = base
	}
	isMergedSet := t.IsSet() && slices.Contains(mergedSets, key)
	if len(t.Keys()) > 0 || isMergedSet {
		items, err := m.items(key, old.Elements(), named, t)
		return cmp.Or(old, patch).WithItems(items), err
	}
	for _, item := range named {
		if item.GetText(directive) == "delete" {
			return nil, document.Errorf(item.Position(), "the items of %q have no key, so none can be deleted; give the whole list", key)
		}
	}
	return keepingOrigins(old, patch.WithItems(named)), nil
}

// items merges the patch's items, named, into a list. The other items stay, even those that repeat a key.
func (m *merger) items(key string, old, named []*document.Node, t *schema.Type) ([]*document.Node, error) {
	for _, item := range named {
		if !t.IsSet() && item.GetText(t.Keys()[0]) == "" {
			return nil, document.Errorf(item.Position(), "an item of %q needs its %s, to say which one it is", key, t.Keys()[0])
		}
	}
	places, taken := m.match(old, named, t)
	var merged []*document.Node
	patched := map[*document.Node]bool{}
	next := 0
	keepUpTo := func(end int) {
		for ; next < end; next++ {
			if !taken[next] {
				merged = append(merged, old[next])
			}
		}
	}
	for i, item := range named {
		// If the patch names an item twice, the second is merged into the result of the first.
		// Two ports with one number and different names are different items.
		again := slices.IndexFunc(merged, func(done *document.Node) bool {
			if !patched[done] {
				return false
			}
			return sameKey(done, item, t.Keys(), t) && m.rank(done, item) == 0
		})
		isRepeat := places[i] < 0 && again >= 0
		if isRepeat && item.GetText(directive) != "delete" {
			value, err := m.value(key, merged[again], item, t.Item())
			if err != nil {
				return nil, err
			}
			merged[again] = value
			patched[value] = true
			continue
		}
		// kubectl keeps a patched item after those that came before it, which matters
		// since a variable may refer to earlier ones. kustomize moves it to the front.
		if !m.likeKustomize {
			keepUpTo(places[i])
		}
		value, err := m.value(key, document.NewList(old...).At(places[i]), item, t.Item())
		if err != nil {
			return nil, err
		}
		if value != nil {
			merged = append(merged, value)
			patched[value] = true
		}
	}
	keepUpTo(len(old))
	return merged, nil
}

// match returns the index in old of each named item, or -1, and which of old are changed or deleted.
func (m *merger) match(old, named []*document.Node, t *schema.Type) (places []int, taken []bool) {
	places = slices.Repeat([]int{-1}, len(named))
	taken = make([]bool, len(old))
	matched := make([]bool, len(named))
	for _, keys := range keysToTry(t) {
		for i, item := range named {
			if matched[i] || m.isNewToKustomize(item, keys, t) {
				continue
			}
			var alike []int
			for j := range old {
				if !taken[j] && sameKey(old[j], item, keys, t) {
					alike = append(alike, j)
				}
			}
			if len(alike) == 0 {
				continue
			}
			matched[i] = true
			if item.GetText(directive) != "delete" {
				places[i] = slices.MinFunc(alike, func(a, b int) int { return cmp.Compare(m.rank(old[a], item), m.rank(old[b], item)) })
				alike = []int{places[i]}
			}
			for _, j := range alike {
				taken[j] = true
			}
		}
	}
	return places, taken
}

// isNewToKustomize reports whether an item must not be matched by only a part
// of its key. If the item spells out the rest too, kustomize takes it for a new one.
func (m *merger) isNewToKustomize(item *document.Node, keys []string, t *schema.Type) bool {
	isPartial := len(keys) < len(t.Keys())
	if !m.likeKustomize || !isPartial {
		return false
	}
	return item.Get(t.Keys()[len(keys)]) != nil
}

// keysToTry returns the list's whole key, and then its first part alone, since that is how
// kubectl finds a topology spread constraint. Ports are matched only by their whole key.
func keysToTry(t *schema.Type) [][]string {
	if keys := t.Keys(); len(keys) > 1 && !manifest.IsPorts(t) {
		return [][]string{keys, keys[:1]}
	}
	return [][]string{t.Keys()}
}

// rank chooses among items that have the same key: the first with the lowest rank is patched. A port with
// another name ranks higher, and so does a variable that a later one overrides, since patching that would do nothing.
func (m *merger) rank(old, named *document.Node) int {
	name := named.GetText("name")
	hasOtherName := name != "" && name != old.GetText("name")
	if m.shadowed[old] || hasOtherName {
		return 1
	}
	return 0
}

// sameKey compares two items by their keys. A key that is left out has its default, such as TCP for a port's protocol.
func sameKey(a, b *document.Node, keys []string, t *schema.Type) bool {
	if t.IsSet() {
		return document.Equal(a, b)
	}
	return !slices.ContainsFunc(keys, func(key string) bool {
		fallback := t.Item().Field(key).Default().GetText()
		return cmp.Or(a.GetText(key), fallback) != cmp.Or(b.GetText(key), fallback)
	})
}

// inOrder returns the patch of a list that also does what $setElementOrder asks for, by naming the items in that order.
func inOrder(order, old, patch *document.Node, t *schema.Type) *document.Node {
	isReplaced := len(t.Keys()) == 0 && !t.IsSet()
	if isReplaced || !cmp.Or(patch, old).Is(document.List) {
		return patch
	}
	var ordered []*document.Node
	rest := slices.Clone(patch.Elements())
	for _, entry := range order.Items {
		same := func(item *document.Node) bool { return sameKey(item, entry, t.Keys(), t) }
		if i := slices.IndexFunc(rest, same); i >= 0 {
			ordered = append(ordered, rest[i])
			rest = slices.Delete(rest, i, i+1)
		} else if slices.ContainsFunc(old.Elements(), same) {
			ordered = append(ordered, entry)
		}
	}
	return order.WithItems(append(ordered, rest...))
}
