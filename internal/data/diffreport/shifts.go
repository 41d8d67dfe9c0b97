package diffreport

import (
	"slices"
	"sort"
)

// listEdits knows how the operations so far have shifted a list's items.
type listEdits struct {
	// length is that of the old list.
	length int
	// removed holds old indexes, descending.
	removed []int
	// additions holds new indexes, ascending, and inserted marks those that have run.
	additions []int
	inserted  tally
}

// now returns the present index of an item that was there from the start.
func (e *listEdits) now(old int) int {
	if e == nil {
		return old
	}
	kept := old - (len(e.removed) - sort.Search(len(e.removed), func(i int) bool { return e.removed[i] < old }))
	return kept + e.inserted.below(sort.Search(len(e.additions), func(i int) bool { return e.keptBefore(i) > kept }))
}

// insert returns where an item must go now to end up at its new index.
func (e *listEdits) insert(final int) int {
	i, _ := slices.BinarySearch(e.additions, final)
	e.inserted.mark(i)
	return e.keptBefore(i) + e.inserted.below(i)
}

// keptBefore counts the old items before an addition. The list is shorter
// than the new one if another addition was ignored.
func (e *listEdits) keptBefore(addition int) int {
	return min(e.additions[addition]-addition, e.length-len(e.removed))
}

// tally is a Fenwick tree: it counts the marks below an index in logarithmic time.
type tally []int

func (t tally) mark(i int) {
	for ; i < len(t); i |= i + 1 {
		t[i]++
	}
}

func (t tally) below(i int) (marks int) {
	for ; i > 0; i &= i - 1 {
		marks += t[i-1]
	}
	return marks
}
