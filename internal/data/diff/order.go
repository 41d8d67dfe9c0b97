package diff

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

func isMutatingWebhooks(root *document.Node) bool {
	return root.GetText("kind") == "MutatingWebhookConfiguration"
}

// OrderMatters is [Path.OrderMatters] for one document.
func OrderMatters(root *document.Node, path Path) bool { return path.OrderMatters(root, nil) }

// OrderMatters reports whether the keyed list at the path, in a comparison of
// old with new, is one whose order can have meaning.
func (p Path) OrderMatters(old, new *document.Node) bool {
	name := p.Last().Key
	if name == "webhooks" {
		owner := p[:len(p)-1]
		return isMutatingWebhooks(owner.InOld(old)) || isMutatingWebhooks(owner.InNew(new))
	}
	return name == "initContainers" || name == "env"
}

// Reordered reports whether items on both sides of such a list have changed
// places in a way that changes its meaning. For env, that takes a variable
// which refers to the one it passed.
func Reordered(listName string, old, new []*document.Node, pairs []Pair) bool {
	var both []Pair
	for _, pair := range pairs {
		if pair.ID != nil && pair.Old != None && pair.New != None {
			both = append(both, pair)
		}
	}
	slices.SortFunc(both, func(a, b Pair) int { return cmp.Compare(a.Old, b.Old) })
	if slices.IsSortedFunc(both, func(a, b Pair) int { return cmp.Compare(a.New, b.New) }) {
		return false
	}
	if listName != "env" {
		return true
	}

	byName := make(map[string]Pair, len(both))
	for _, pair := range both {
		byName[old[pair.Old].GetText("name")] = pair
	}
	for _, user := range both {
		for _, name := range slices.Concat(references(old[user.Old]), references(new[user.New])) {
			if used, ok := byName[name]; ok && (used.Old < user.Old) != (used.New < user.New) {
				return true
			}
		}
	}
	return false
}

// additionsNeedMove reports whether env would be Reordered against new if the
// added variables took their places while the others kept their old order.
func additionsNeedMove(new []*document.Node, pairs []Pair) bool {
	var kept, landed []Pair
	var places []int
	for _, pair := range pairs {
		if pair.Old == None {
			landed = append(landed, Pair{Old: pair.New, New: pair.New, ID: pair.ID})
		} else if pair.New != None {
			kept = append(kept, pair)
			places = append(places, pair.New)
		}
	}
	slices.Sort(places)
	slices.SortFunc(kept, func(a, b Pair) int { return cmp.Compare(a.Old, b.Old) })
	for i, pair := range kept {
		landed = append(landed, Pair{Old: places[i], New: pair.New, ID: pair.ID})
	}
	patched := make([]*document.Node, len(new))
	for _, pair := range landed {
		patched[pair.Old] = new[pair.New]
	}
	return Reordered("env", patched, new, landed)
}

// references returns the names that a variable's value uses as $(NAME).
func references(variable *document.Node) []string {
	var names []string
	for rest := variable.GetText("value"); rest != ""; {
		_, rest, _ = strings.Cut(rest, "$")
		if after, escaped := strings.CutPrefix(rest, "$"); escaped {
			rest = after
		} else if after, opens := strings.CutPrefix(rest, "("); opens {
			name, after, closed := strings.Cut(after, ")")
			if rest = after; closed {
				names = append(names, name)
			}
		}
	}
	return names
}

// move returns the change that lists the keys of each side.
func move(path Path, pairs []Pair, oldLen, newLen int) *Change {
	old := document.NewList(make([]*document.Node, oldLen)...)
	new := document.NewList(make([]*document.Node, newLen)...)
	for _, pair := range pairs {
		key := pair.ID[0].Value
		if len(pair.ID) > 1 {
			key = document.NewMap(slices.Clone(pair.ID)...)
		}
		if pair.Old != None {
			old.Items[pair.Old] = key
		}
		if pair.New != None {
			new.Items[pair.New] = key
		}
	}
	return &Change{Type: Modified, Path: slices.Clone(path), Old: old, New: new, Order: true}
}
