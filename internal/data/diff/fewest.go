package diff

import (
	"slices"

	"hull.dev/hull/internal/data/document"
)

// ByFewestChanges pairs the equal items of two lists, and then those between them. It falls back to
// [ByPosition] if that gives no more changes.
func ByFewestChanges(old, new []*document.Node) []Pair {
	var aligned []Pair
	i, j := 0, 0
	end := Pair{Old: len(old), New: len(new)}
	for _, anchor := range append(commonSubsequence(stableFingerprints(old, new)), end) {
		aligned = append(append(aligned, pairGap(old[:anchor.Old], new[:anchor.New], i, j)...), anchor)
		i, j = anchor.Old+1, anchor.New+1
	}
	aligned = aligned[:len(aligned)-1]

	cost := func(pairs []Pair) (total int) {
		for _, pair := range pairs {
			total += distance(document.NewList(old...).At(pair.Old), document.NewList(new...).At(pair.New))
		}
		return total
	}
	if indexed := ByPosition(old, new); cost(indexed) <= cost(aligned) {
		return indexed
	}
	return aligned
}

// stableFingerprints returns the items' fingerprints without the fields that have changed in every
// item, such as the date of an export. With those, no two items would be equal.
func stableFingerprints(old, new []*document.Node) (ofOld, ofNew []string) {
	var changed []string
	for _, f := range document.NewList(old...).At(0).Entries() {
		seen := map[string]bool{}
		for _, item := range old {
			seen[item.GetText(f.Key)] = true
		}
		if !slices.ContainsFunc(new, func(item *document.Node) bool { return seen[item.GetText(f.Key)] }) {
			changed = append(changed, f.Key)
		}
	}
	return fingerprints(withoutKeys(old, changed)), fingerprints(withoutKeys(new, changed))
}

func withoutKeys(items []*document.Node, keys []string) []*document.Node {
	items = slices.Clone(items)
	for i := range items {
		if !items[i].Is(document.Map) {
			continue
		}
		for _, key := range keys {
			items[i] = items[i].With(key, nil)
		}
	}
	return items
}

// pairGap pairs old[i:] with new[j:], in order. If one side is longer, it chooses which of that side's items
// stay unpaired so that the fewest changes remain. A gap that is too large for that search is paired by position.
func pairGap(old, new []*document.Node, i, j int) []Pair {
	const maxTableSize = 10_000
	paired := min(len(old)-i, len(new)-j)
	surplus := max(len(old)-i, len(new)-j) - paired
	hasChoice := paired > 0 && surplus > 0
	if !hasChoice || paired*surplus > maxTableSize {
		return appendGap(nil, i, len(old), j, len(new))
	}
	// choices returns the two possible next steps, after p pairs and s unpaired items.
	choices := func(p, s int) (pair, unpaired Pair) {
		if len(old)-i > paired {
			return Pair{Old: i + p + s, New: j + p}, Pair{Old: i + p + s, New: None}
		}
		return Pair{Old: i + p, New: j + p + s}, Pair{Old: None, New: j + p + s}
	}
	// fewest[p][s] is the fewest changes that the remaining pairs can have. It is filled from the end.
	fewest := make([][]int, paired+1)
	fewest[paired] = make([]int, surplus+1)
	for p := paired - 1; p >= 0; p-- {
		fewest[p] = make([]int, surplus+1)
		for s := surplus; s >= 0; s-- {
			pair, _ := choices(p, s)
			fewest[p][s] = distance(old[pair.Old], new[pair.New]) + fewest[p+1][s]
			if s < surplus {
				fewest[p][s] = min(fewest[p][s], fewest[p][s+1])
			}
		}
	}
	// Follow the table from the start, and pair whenever that is no worse.
	var pairs []Pair
	for p, s := 0, 0; p < paired || s < surplus; {
		pair, unpaired := choices(p, s)
		if p < paired && fewest[p][s] == distance(old[pair.Old], new[pair.New])+fewest[p+1][s] {
			pairs = append(pairs, pair)
			p++
		} else {
			pairs = append(pairs, unpaired)
			s++
		}
	}
	return pairs
}

// distance estimates how many changes lead from one value to another. It treats inner lists as sets, so that it stays cheap.
func distance(old, new *document.Node) (changes int) {
	switch {
	case old.Is(document.Map) && new.Is(document.Map):
		for _, f := range old.Fields {
			changes += distance(f.Value, new.Get(f.Key))
		}
		for _, f := range new.Fields {
			if old.Get(f.Key) == nil {
				changes++
			}
		}
		return changes
	case document.Equal(old, new):
		return 0
	case old.Is(document.List) && new.Is(document.List):
		shared := len(old.Items) + len(new.Items) - len(AsSet(old.Items, new.Items))
		return max(len(old.Items)-shared, len(new.Items)-shared, 1)
	}
	return 1
}
