package drift

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// keyedItems aligns a list whose items have keys, such as containers. It leaves out the items that others have added.
func (a aligner) keyedItems(path diff.Path, v nodes, t *schema.Type) *document.Node {
	state, running := v.state.Items, v.running.Elements()
	accepted := acceptedItems(manifest.Pairs(t, state, v.accepted.Elements()), v)
	pairs := slices.DeleteFunc(manifest.Pairs(t, state, running), func(p diff.Pair) bool { return p.Old == diff.None })
	// The result has the state's order, and so hides a new one, except where the order has an effect, as in initContainers.
	if diff.OrderMatters(a.root.Node, path) && diff.Reordered(path.Last().Key, state, running, pairs) {
		slices.SortStableFunc(pairs, func(a, b diff.Pair) int { return cmp.Compare(a.New, b.New) })
	}

	var items []*document.Node
	for _, pair := range pairs {
		item := nodes{state[pair.Old], accepted[pair.Old], v.running.At(pair.New)}
		if aligned := a.value(append(path, diff.Item(pair)), item, t.Item(), false); aligned != nil {
			items = append(items, withEditedKey(aligned, item, t))
		}
	}
	return withItems(v.state, items)
}

// atomicItems aligns a list that an apply replaces whole, such as tolerations. An added
// item is drift there, unless admission added it and it is still as it was then.
func (a aligner) atomicItems(path diff.Path, v nodes, t *schema.Type) *document.Node {
	if document.Equal(v.accepted, v.running) {
		return v.state
	}
	isPodTolerations := object.Pod.Is(a.root) && path.Is("spec", "tolerations")
	path = append(path, diff.Item(diff.Pair{}))
	state := v.state.Items

	// The items have no keys, so an accepted item belongs to the item of the state that the server would have made it from.
	inferring := aligner{root: a.root, inferred: true}
	stateToAccepted := pairInOrder(len(state), len(v.accepted.Elements()), func(i, j int) bool {
		return inferring.value(path, nodes{state: state[i], running: v.accepted.Items[j]}, t.Item(), true) == state[i]
	})
	accepted := acceptedItems(stateToAccepted, v)

	// Take admission's items out of the running list.
	running := slices.Clone(v.running.Items)
	for _, pair := range stateToAccepted {
		if pair.Old == diff.None {
			injected := v.accepted.At(pair.New)
			running = deleteFirst(running, func(item *document.Node) bool { return a.unchanged(path, injected, item, t.Item()) })
		}
	}
	if a.inferred && isPodTolerations {
		running = withoutDefaultTolerations(state, running)
	}

	align := func(i, j int) *document.Node {
		return a.value(path, nodes{state[i], accepted[i], running[j]}, t.Item(), true)
	}
	var items []*document.Node
	for _, pair := range pairInOrder(len(state), len(running), func(i, j int) bool { return align(i, j) == state[i] }) {
		switch {
		case pair.Old == diff.None:
			items = append(items, running[pair.New])
		case pair.New != diff.None:
			items = append(items, align(pair.Old, pair.New))
		}
	}
	return withItems(v.state, items)
}

// acceptedItems returns, for each item of the state, the accepted item that is paired with it, or nil.
func acceptedItems(pairs []diff.Pair, v nodes) []*document.Node {
	accepted := make([]*document.Node, len(v.state.Items))
	for _, pair := range pairs {
		if pair.Old != diff.None {
			accepted[pair.Old] = v.accepted.At(pair.New)
		}
	}
	return accepted
}

// pairInOrder pairs two lists whose items can only be compared one against another. Lists of one length pair by index.
func pairInOrder(oldLen, newLen int, same func(i, j int) bool) []diff.Pair {
	if oldLen == newLen {
		return diff.FillGaps(nil, oldLen, newLen)
	}
	// Looking further for an item's match would make a rewritten list cost the square of its length.
	const lookahead = 64
	var matched []diff.Pair
	next := 0
	for i := range oldLen {
		for j := next; j < min(newLen, next+lookahead); j++ {
			if same(i, j) {
				matched = append(matched, diff.Pair{Old: i, New: j})
				next = j + 1
				break
			}
		}
	}
	return diff.FillGaps(matched, oldLen, newLen)
}

// withoutDefaultTolerations removes the two tolerations that admission gives every Pod which lacks them:
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/plugin/pkg/admission/defaulttolerationseconds/admission.go
func withoutDefaultTolerations(state, running []*document.Node) []*document.Node {
	for _, taint := range []string{"node.kubernetes.io/not-ready", "node.kubernetes.io/unreachable"} {
		tolerates := func(item *document.Node) bool {
			return item.GetText("key") == taint && item.GetText("effect") == "NoExecute"
		}
		if !slices.ContainsFunc(state, tolerates) {
			running = deleteFirst(running, tolerates)
		}
	}
	return running
}

func deleteFirst(items []*document.Node, matches func(*document.Node) bool) []*document.Node {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return slices.Delete(items, i, i+1)
	}
	return items
}

// withItems returns the list itself if it has just these items, which tells the caller that nothing has drifted.
func withItems(list *document.Node, items []*document.Node) *document.Node {
	if slices.Equal(list.Items, items) {
		return list
	}
	return list.WithItems(items)
}
