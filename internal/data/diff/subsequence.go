package diff

import (
	"slices"
	"sort"
)

// commonSubsequence lines up equal items in time and memory proportional to
// the input. The result is a longest one unless the lists are huge, made of
// few distinct items and very different, all at once.
func commonSubsequence(old, new []string) []Pair {
	// The common start and end need no search, and are most of a typical list.
	var start, end []Pair
	i := 0
	oldEnd, newEnd := len(old), len(new)
	for ; i < min(oldEnd, newEnd) && old[i] == new[i]; i++ {
		start = append(start, Pair{Old: i, New: i})
	}
	for i < min(oldEnd, newEnd) && old[oldEnd-1] == new[newEnd-1] {
		oldEnd, newEnd = oldEnd-1, newEnd-1
		end = append(end, Pair{Old: oldEnd, New: newEnd})
	}
	slices.Reverse(end)
	old, new = old[i:oldEnd], new[i:newEnd]

	places := make(map[string][]int, len(new))
	for j, text := range new {
		places[text] = append(places[text], j)
	}
	matches := 0
	for _, text := range old {
		matches += len(places[text])
	}
	var middle []Pair
	fewRepeats := matches <= 1<<20+4*(len(old)+len(new))
	if fewRepeats {
		middle = huntSzymanski(old, places)
	} else {
		middle = myers(old, new)
	}
	for k := range middle {
		middle[k].Old += i
		middle[k].New += i
	}
	return slices.Concat(start, middle, end)
}

// match is the last pair of a common subsequence, linked to the pairs before it.
type match struct {
	old, new int
	before   *match
}

func (m *match) pairs() []Pair {
	var pairs []Pair
	for ; m != nil; m = m.before {
		pairs = append(pairs, Pair{Old: m.old, New: m.new})
	}
	slices.Reverse(pairs)
	return pairs
}

// huntSzymanski costs one binary search for each two equal items, which suits
// lists whose items are mostly distinct.
func huntSzymanski(old []string, places map[string][]int) []Pair {
	// best[n] is the subsequence of length n that ends earliest in the new list.
	best := []*match{nil}
	for i, text := range old {
		for _, j := range slices.Backward(places[text]) {
			n := sort.Search(len(best), func(n int) bool { return n > 0 && best[n].new >= j })
			if n == len(best) {
				best = append(best, &match{i, j, best[n-1]})
			} else if best[n].new > j {
				best[n] = &match{i, j, best[n-1]}
			}
		}
	}
	return best[len(best)-1].pairs()
}

// myers costs the square of the number of edits, which suits lists with many repeats.
// To bound that, it restarts after every maxEdits from the path that got furthest.
func myers(old, new []string) []Pair {
	const maxEdits = 128
	// Here a match is a path: old and new count the items consumed, and before is its last pair.
	var furthest match
	for furthest.old < len(old) && furthest.new < len(new) {
		paths := []match{furthest}
		for range maxEdits {
			for k := range paths {
				p := &paths[k]
				for p.atEqualItems(old, new) {
					*p = match{p.old + 1, p.new + 1, &match{p.old, p.new, p.before}}
				}
				if p.old >= len(old) && p.new >= len(new) {
					return p.before.pairs()
				}
				if p.old+p.new > furthest.old+furthest.new {
					furthest = *p
				}
			}
			paths = oneEditFurther(paths)
		}
	}
	return furthest.before.pairs()
}

// atEqualItems reports whether the next items of a path are there on both sides, and equal.
func (m *match) atEqualItems(old, new []string) bool {
	inBounds := m.old < len(old) && m.new < len(new)
	return inBounds && old[m.old] == new[m.new]
}

// oneEditFurther keeps, on each diagonal, the better of adding an item and removing one.
func oneEditFurther(paths []match) []match {
	next := make([]match, len(paths)+1)
	for k, path := range paths {
		added, removed := path, path
		added.new++
		removed.old++
		// next[k] already holds the previous path with an item removed.
		if k == 0 || added.old >= next[k].old {
			next[k] = added
		}
		next[k+1] = removed
	}
	return next
}
