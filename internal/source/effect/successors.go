package effect

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/values"
)

// successorsOf returns the keys of the new version that a dead value may have moved to, the likeliest first.
// Names only set the order. A trial decides.
func (c *check) successorsOf(v *value) [][]string {
	const most = 40
	type successor struct {
		keys  []string
		score float64
	}
	var all []successor
	seen := map[string]bool{v.Key(): true}
	add := func(keys []string, score float64) {
		if key := (values.Entry{Keys: keys}).Key(); !seen[key] {
			seen[key] = true
			all = append(all, successor{keys, score})
		}
	}
	places := c.newKeys.places(v.Keys)
	for _, known := range places {
		if couldHold(known.Value, v.Value) {
			add(known.Keys, likeness(v.Keys, known.Keys)+c.novelty(known))
		}
	}
	for _, known := range places {
		if !c.newKeys.isFreeForm(known) {
			continue
		}
		// The last keys may stay, as team does from podLabels.team to pod.labels.team.
		for i := range slices.Backward(v.Keys) {
			add(slices.Concat(known.Keys, v.Keys[i:]), sharedWords(v.Keys[:i], known.Keys)+lastKeyWeight+c.novelty(known))
		}
	}
	slices.SortStableFunc(all, func(a, b successor) int { return cmp.Compare(b.score, a.score) })

	var likeliest [][]string
	for _, s := range all[:min(most, len(all))] {
		likeliest = append(likeliest, s.keys)
	}
	return likeliest
}

// places returns each key that the version has, maps included. One with no default has null.
// A key that only a template spells is taken to be of the same subchart as near.
func (v *vocabulary) places(near []string) (all []values.Entry) {
	root := near[:len(near)-1]
	for v.nameOf(root) != rootName {
		root = root[:len(root)-1]
	}
	tree := values.MergeDefaults(v.Declared, v.Defaults)
	for _, chain := range slices.Sorted(maps.Keys(v.mentions().chains)) {
		if keys := slices.Concat(root, strings.Split(chain, ".")); tree.Get(keys...) == nil {
			all = append(all, values.Entry{Keys: keys, Value: document.NewNull()})
		}
	}
	var walk func(keys []string, n *document.Node)
	walk = func(keys []string, n *document.Node) {
		for _, f := range n.Entries() {
			inner := append(slices.Clip(keys), f.Key)
			all = append(all, values.Entry{Keys: inner, Value: f.Value})
			walk(inner, f.Value)
		}
	}
	walk(nil, tree)
	return all
}

func (v *vocabulary) isFreeForm(known values.Entry) bool {
	name := v.nameOf(known.Keys)
	if known.Value.Is(document.Map) {
		return known.Value.IsZero() || v.mentions().whole[name]
	}
	return known.Value.Is(document.Null) && v.mentions().spread[name]
}

// couldHold reports whether a key with some default could take a value.
func couldHold(defaultValue, n *document.Node) bool {
	if defaultValue.Is(document.Null) || n.Is(document.Null) {
		return true
	}
	bothTexts := isText(defaultValue) && isText(n)
	return bothTexts || defaultValue.Kind == n.Kind
}

func isText(n *document.Node) bool { return n.Is(document.String) || n.Is(document.Number) }

// novelty favours a key that only the new defaults have.
func (c *check) novelty(known values.Entry) float64 {
	if c.oldDefaults.Get(known.Keys...) == nil && c.newKeys.Defaults.Get(known.Keys...) != nil {
		return 0.3
	}
	return 0
}

const lastKeyWeight = 0.25

// likeness is the share of words that two paths have in common, and more for those of their last keys.
func likeness(old, next []string) float64 {
	return sharedWords(old, next) + sharedWords(old[len(old)-1:], next[len(next)-1:])*lastKeyWeight
}

var word = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[A-Z]+[a-z]*|[a-z]+|[0-9]+`) })

// sharedWords is 1 if the keys have the same words in any order and case, and 0 if they share none. A plural counts as its singular.
func sharedWords(a, b []string) float64 {
	wordsOf := func(keys []string) (words []string) {
		for _, w := range word().FindAllString(strings.Join(keys, "."), -1) {
			words = append(words, strings.TrimSuffix(strings.ToLower(w), "s"))
		}
		return words
	}
	inA, inB := wordsOf(a), wordsOf(b)
	total, shared := len(inA)+len(inB), 0
	for _, w := range inA {
		if i := slices.Index(inB, w); i >= 0 {
			inB = slices.Delete(inB, i, i+1)
			shared += 2
		}
	}
	return float64(shared) / float64(max(total, 1))
}
