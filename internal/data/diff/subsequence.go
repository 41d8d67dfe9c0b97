package diff

import (
	"slices"
	"sort"
)

// commonSubsequence lines up equal items in time and memory proportional to
// the input. The result is a longest one unless the lists are huge, made of
// few distinct items and very different, all at once.
func commonSubsequence(old, new []string) []Pair {
	var start, end []Pair
	i := 0
	oldEnd := len(old)
	newEnd := len(new)
	for ; i < oldEnd && i < newEnd && old[i] == new[i]; i++ {
		start = append(start, Pair{Old: i, New: i})
	}
	for oldEnd > i && newEnd > i && old[oldEnd-1] == new[newEnd-1] {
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
	if matches <= 1<<20+4*(len(old)+len(new)) {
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

// match is the last pair of a common subsequence.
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

// myers costs the square of the number of edits, which suits lists with many
// repeats. After each maxEdits it settles for the path that got furthest.
func myers(old, new []string) []Pair {
	const maxEdits = 128
	var furthest match // old and new count the items consumed; before is the last pair
	for furthest.old < len(old) && furthest.new < len(new) {
		paths := []match{furthest}
		for range maxEdits {
			for k := range paths {
				p := &paths[k]
				for p.old < len(old) && p.new < len(new) && old[p.old] == new[p.new] {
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

// oneEditFurther keeps, on each diagonal, the better of adding an item and removing one.
func oneEditFurther(paths []match) []match {
	next := make([]match, len(paths)+1)
	for k := range next {
		if k == 0 || k < len(paths) && paths[k].old > paths[k-1].old {
			next[k] = paths[k]
			next[k].new++
		} else {
			next[k] = paths[k-1]
			next[k].old++
		}
	}
	return next
}
