package effect

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// vocabulary tells the keys that a version knows. That is asked only of a value that has shown no effect, to tell
// a misspelling from a value under a feature that is off. So it errs on the side of knowing.
type vocabulary struct {
	source.Vocabulary
	mentions func() mentions
}

// newVocabulary also takes the user's values, since a template may run those with tpl.
func newVocabulary(words source.Vocabulary, given []values.Entry) *vocabulary {
	return &vocabulary{words, sync.OnceValue(func() mentions {
		texts := slices.Clone(words.Texts)
		trees := []*document.Node{words.Defaults}
		for _, s := range given {
			trees = append(trees, s.Value)
		}
		for n := range document.NewList(trees...).All() {
			texts = append(texts, []byte(n.Text))
		}
		return mentionsIn(texts)
	})}
}

// knows reports whether the version has a key, or leaves room for it in a free-form map.
func (v *vocabulary) knows(keys []string) bool {
	if isForOthers(keys[0]) {
		return true
	}
	depth := v.declaredDepth(keys)
	if depth == len(keys) {
		return true
	}
	parent, key := keys[:depth], keys[depth]
	siblings := v.Defaults.Get(parent...).Entries()
	name := v.nameOf(parent)
	isRoot := name == rootName
	if isRoot && isShared(key) {
		return true
	}
	if !isRoot && len(siblings) == 0 { // An empty map or a null is for the user to fill.
		return true
	}
	return v.mentions().couldRead(name, key, siblings)
}

// isForOthers reports whether a top-level key is not meant for the templates: it is for a layer or a
// required package, or is spelt as people spell a key that only holds YAML anchors.
func isForOthers(key string) bool {
	holdsAnchors := slices.ContainsFunc([]string{"x-", "_", "."}, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
	return holdsAnchors || slices.Contains([]string{"layers", "requires"}, key)
}

// isShared reports whether a top-level key holds values for every subchart or layer.
func isShared(key string) bool { return key == "global" || key == "tags" }

// declaredDepth returns how many of the keys lead through the defaults or the schema.
func (v *vocabulary) declaredDepth(keys []string) (depth int) {
	for depth < len(keys) && cmp.Or(v.Defaults.Get(keys[:depth+1]...), v.Declared.Get(keys[:depth+1]...)) != nil {
		depth++
	}
	return depth
}

// nameOf returns the word that templates write before a key of a map.
func (v *vocabulary) nameOf(keys []string) string {
	if len(keys) == 0 || slices.Contains(v.Roots, values.Entry{Keys: keys}.Key()) {
		return rootName
	}
	return keys[len(keys)-1]
}

// nearest returns the known key that was most likely meant, or "" if none is close.
func (v *vocabulary) nearest(s values.Entry) string {
	keys := slices.Clone(s.Keys)
	for depth := v.declaredDepth(keys); depth < len(keys); depth = v.declaredDepth(keys) {
		siblings := values.MergeDefaults(v.Declared.Get(keys[:depth]...), v.Defaults.Get(keys[:depth]...)).Entries()
		if depth > 0 && len(siblings) == 0 { // The rest is in a free-form map.
			break
		}
		if depth < len(keys)-1 { // More keys follow, so this one has to be a map.
			siblings = slices.DeleteFunc(slices.Clone(siblings), func(f document.Field) bool { return !couldBeMap(f.Value) })
		}
		key, found := nearestSibling(keys[depth], siblings)
		if !found {
			return v.elsewhere(s)
		}
		keys[depth] = key
	}
	return values.Entry{Keys: keys}.Key()
}

func couldBeMap(n *document.Node) bool { return n.Is(document.Map) || n.Is(document.Null) }

// nearestSibling accepts a few slips of the finger, or a key that starts as the other does, such as replicas and replicaCount.
func nearestSibling(key string, siblings []document.Field) (nearest string, found bool) {
	const longest, sharedStart = 64, 6 // Computing the distance takes time in proportion to the product of the two lengths.
	key = strings.ToLower(key[:min(len(key), longest)])
	least := math.MaxInt
	for _, sibling := range siblings {
		known := strings.ToLower(sibling.Key)
		distance := levenshtein.ComputeDistance(key, known)
		isSlip := distance <= max(2, len(key)/3) && 2*distance <= len(key)
		shorter := min(len(key), len(known))
		startsAlike := shorter >= sharedStart && key[:shorter-1] == known[:shorter-1]
		isNear := isSlip || startsAlike
		if isNear && distance < least {
			nearest, least = sibling.Key, distance
		}
	}
	return nearest, nearest != ""
}

// elsewhere finds a key that is spelt right but indented wrongly: one of the two paths has all the other's keys, in order.
func (v *vocabulary) elsewhere(s values.Entry) string {
	var best []string
	for _, known := range values.Leaves(v.Defaults) {
		sameName := known.Keys[len(known.Keys)-1] == s.Keys[len(s.Keys)-1]
		nested := isSubsequence(s.Keys, known.Keys) || isSubsequence(known.Keys, s.Keys)
		distance := func(keys []string) int { return max(len(keys)-len(s.Keys), len(s.Keys)-len(keys)) }
		isCloser := best == nil || distance(known.Keys) < distance(best)
		fits := sameName && nested
		if fits && isCloser {
			best = known.Keys
		}
	}
	return values.Entry{Keys: best}.Key()
}

func isSubsequence(few, many []string) bool {
	for _, key := range many {
		if len(few) > 0 && few[0] == key {
			few = few[1:]
		}
	}
	return len(few) == 0
}
