package diff

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/document"
)

// Patch applies changes to the old document of the comparison that found them.
// They may be any subset, in any order.
func Patch(old *document.Node, changes []Change) *document.Node { return patch(old, changes, 0) }

// patch applies changes whose paths all lead to value in their first depth steps.
func patch(value *document.Node, changes []Change, depth int) *document.Node {
	var order *Change
	var added []Change
	fields := map[string][]Change{}
	items := map[int][]Change{}
	for _, change := range changes {
		if change.Type == Unchanged {
			continue
		}
		if len(change.Path) == depth { // The change is to value itself.
			if !change.Order {
				return change.New
			}
			order = &change
			continue
		}
		step := change.Path[depth]
		switch {
		case !step.IsItem:
			fields[step.Key] = append(fields[step.Key], change)
		case step.Old == None:
			added = append(added, change)
			order = cmp.Or(order, change.Move)
		default:
			items[step.Old] = append(items[step.Old], change)
		}
	}

	if len(fields) > 0 {
		// Of two equal keys WithFields takes the last, and it drops one whose value is nil.
		patched := slices.Clone(value.Entries())
		for key, inside := range fields {
			patched = append(patched, document.Field{Key: key, Value: patch(value.Get(key), inside, depth+1)})
		}
		return value.WithFields(patched)
	}
	if order == nil && len(added)+len(items) == 0 {
		return value
	}
	patched := slices.Clone(value.Elements())
	for i, inside := range items {
		patched[i] = patch(patched[i], inside, depth+1)
	}
	if order != nil {
		patched = reorder(patched, *order)
	}
	return value.WithItems(insert(present(patched), added, depth))
}

// reorder moves items from the order of order.Old to that of order.New. The places of added items stay nil.
func reorder(items []*document.Node, order Change) []*document.Node {
	sorted := make([]*document.Node, len(order.New.Items))
	for _, pair := range AsSet(order.Old.Items, order.New.Items) {
		switch {
		case pair.Old == None:
		case pair.New == None:
			sorted = append(sorted, items[pair.Old])
		default:
			sorted[pair.New] = items[pair.Old]
		}
	}
	return sorted
}

// insert puts each added item at its new index, or at the end if the list is too short for that.
func insert(items []*document.Node, added []Change, depth int) []*document.Node {
	slices.SortStableFunc(added, func(a, b Change) int { return cmp.Compare(a.Path[depth].New, b.Path[depth].New) })
	merged := make([]*document.Node, 0, len(items)+len(added))
	for _, change := range added {
		before := min(max(change.Path[depth].New-len(merged), 0), len(items))
		merged = append(append(merged, items[:before]...), change.New)
		items = items[before:]
	}
	return append(merged, items...)
}
