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
		switch {
		case change.Type == Unchanged:
		case len(change.Path) == depth && change.Order:
			order = &change
		case len(change.Path) == depth:
			return change.New
		case !change.Path[depth].IsItem:
			fields[change.Path[depth].Key] = append(fields[change.Path[depth].Key], change)
		case change.Path[depth].Old == None:
			added = append(added, change)
			order = cmp.Or(order, change.Move)
		default:
			items[change.Path[depth].Old] = append(items[change.Path[depth].Old], change)
		}
	}

	if len(fields) > 0 {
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

// reorder puts items, which stand as in order.Old, as in order.New.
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
