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

// OrderMatters reports whether the order of the keyed list at the path can change behaviour, in a comparison of
// old with new. Init containers and mutating webhooks run in order, and $(NAME) in env sees only earlier variables.
func (p Path) OrderMatters(old, new *document.Node) bool {
	name := p.Last().Key
	if name == "webhooks" {
		owner := p[:len(p)-1]
		return isMutatingWebhooks(owner.InOld(old)) || isMutatingWebhooks(owner.InNew(new))
	}
	return name == "initContainers" || name == "env"
}

// Reordered reports whether items that are in both versions of an ordered list have changed places in a way
// that changes its meaning. In env, that is only so if a variable has passed one that it refers to.
func Reordered(listName string, old, new []*document.Node, pairs []Pair) bool {
	var both []Pair
	for _, pair := range pairs {
		if pair.ID != nil && pair.InBoth() {
			both = append(both, pair)
		}
	}
	slices.SortFunc(both, byOldIndex)
	if slices.IsSortedFunc(both, func(a, b Pair) int { return cmp.Compare(a.New, b.New) }) {
		return false
	}
	return listName != "env" || passesReference(old, new, both)
}

func byOldIndex(a, b Pair) int { return cmp.Compare(a.Old, b.Old) }

// passesReference reports whether any of the paired variables has moved to the other side of one that it refers to.
func passesReference(old, new []*document.Node, pairs []Pair) bool {
	byName := make(map[string]Pair, len(pairs))
	for _, pair := range pairs {
		byName[old[pair.Old].GetText("name")] = pair
	}
	for _, user := range pairs {
		for _, name := range slices.Concat(references(old[user.Old]), references(new[user.New])) {
			used, found := byName[name]
			wasBefore, isBefore := used.Old < user.Old, used.New < user.New
			if found && wasBefore != isBefore {
				return true
			}
		}
	}
	return false
}

// additionsNeedMove reports whether inserting the added variables by index, while the others keep their old
// order, would give an env that means something other than new. See [Change.Move].
func additionsNeedMove(new []*document.Node, pairs []Pair) bool {
	// In simulated, Old is the index that such a patch would give a variable, and New the one that it should have.
	var existing, simulated []Pair
	var freeIndexes []int
	for _, pair := range pairs {
		if pair.Old == None {
			simulated = append(simulated, Pair{Old: pair.New, New: pair.New, ID: pair.ID})
		} else if pair.New != None {
			existing = append(existing, pair)
			freeIndexes = append(freeIndexes, pair.New)
		}
	}
	slices.Sort(freeIndexes)
	slices.SortFunc(existing, byOldIndex)
	for i, pair := range existing {
		simulated = append(simulated, Pair{Old: freeIndexes[i], New: pair.New, ID: pair.ID})
	}
	patched := make([]*document.Node, len(new))
	for _, pair := range simulated {
		patched[pair.Old] = new[pair.New]
	}
	return Reordered("env", patched, new, simulated)
}

// references returns the names that a variable's value uses as $(NAME). $$ is an escaped dollar sign.
// See EnvVar in https://github.com/kubernetes/api/blob/v0.37.2/core/v1/types.go.
func references(variable *document.Node) []string {
	var names []string
	for rest := variable.GetText("value"); rest != ""; {
		_, rest, _ = strings.Cut(rest, "$")
		if after, escaped := strings.CutPrefix(rest, "$"); escaped {
			rest = after
		} else if after, opens := strings.CutPrefix(rest, "("); opens {
			name, after, closed := strings.Cut(after, ")")
			if closed {
				names = append(names, name)
			}
			rest = after
		}
	}
	return names
}

// orderChange returns the change that lists the items' keys in their old and their new order.
func orderChange(path Path, pairs []Pair, oldLen, newLen int) *Change {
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
