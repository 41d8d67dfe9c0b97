package diff

import (
	"slices"

	"hull.dev/hull/internal/data/document"
)

// ByFewestChanges lines up the equal items of two lists, unless pairing index with index makes no more changes.
func ByFewestChanges(old, new []*document.Node) []Pair {
	var aligned []Pair
	i, j := 0, 0
	end := Pair{Old: len(old), New: len(new)}
	for _, anchor := range append(commonSubsequence(steadyFingerprints(old, new)), end) {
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

// steadyFingerprints leaves out the fields that have changed in every item, such as the date of an export.
func steadyFingerprints(old, new []*document.Node) (ofOld, ofNew []string) {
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
	without := func(items []*document.Node) []*document.Node {
		items = slices.Clone(items)
		for i := range items {
			for _, key := range changed {
				if items[i].Is(document.Map) {
					items[i] = items[i].With(key, nil)
				}
			}
		}
		return items
	}
	return fingerprints(without(old)), fingerprints(without(new))
}

// pairGap pairs the items from i and j on. Where one side has more, those stand alone that leave the fewest changes.
func pairGap(old, new []*document.Node, i, j int) []Pair {
	const mostTries = 10_000
	paired := min(len(old)-i, len(new)-j)
	surplus := max(len(old)-i, len(new)-j)
	if surplus -= paired; surplus == 0 || paired == 0 || paired*surplus > mostTries {
		return appendGap(nil, i, len(old), j, len(new))
	}
	// at gives the next pair after p pairs and s items that stand alone, and the next such item.
	at := func(p, s int) (pair, alone Pair) {
		if len(old)-i > paired {
			return Pair{Old: i + p + s, New: j + p}, Pair{Old: i + p + s, New: None}
		}
		return Pair{Old: i + p, New: j + p + s}, Pair{Old: None, New: j + p + s}
	}
	// rest[p][s] is the fewest changes from there on.
	rest := make([][]int, paired+1)
	rest[paired] = make([]int, surplus+1)
	for p := paired - 1; p >= 0; p-- {
		rest[p] = make([]int, surplus+1)
		for s := surplus; s >= 0; s-- {
			pair, _ := at(p, s)
			if rest[p][s] = distance(old[pair.Old], new[pair.New]) + rest[p+1][s]; s < surplus {
				rest[p][s] = min(rest[p][s], rest[p][s+1])
			}
		}
	}
	var pairs []Pair
	for p, s := 0, 0; p < paired || s < surplus; {
		if pair, alone := at(p, s); p < paired && rest[p][s] == distance(old[pair.Old], new[pair.New])+rest[p+1][s] {
			pairs = append(pairs, pair)
			p = p + 1
		} else {
			pairs = append(pairs, alone)
			s = s + 1
		}
	}
	return pairs
}

// distance is about how many changes lead from one value to another. It pairs no inner list, so that it stays cheap.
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
