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

// currentIndex returns where an item of the old list is after the operations so far.
func (e *listEdits) currentIndex(old int) int {
	if e == nil {
		return old
	}
	removedBefore := len(e.removed) - sort.Search(len(e.removed), func(i int) bool { return e.removed[i] < old })
	afterRemovals := old - removedBefore
	additionsBefore := sort.Search(len(e.additions), func(i int) bool { return e.oldItemsBefore(i) > afterRemovals })
	return afterRemovals + e.inserted.below(additionsBefore)
}

// insert records an addition, and returns the index at which it must be inserted to end up at final.
func (e *listEdits) insert(final int) int {
	i, _ := slices.BinarySearch(e.additions, final)
	e.inserted.mark(i)
	return e.oldItemsBefore(i) + e.inserted.below(i)
}

// oldItemsBefore counts the remaining old items that precede an addition. It is capped, because the
// patched list is shorter than the new one if --ignore has dropped another addition.
func (e *listEdits) oldItemsBefore(addition int) int {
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
