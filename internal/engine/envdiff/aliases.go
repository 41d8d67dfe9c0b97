package envdiff

import (
	"slices"
	"strings"
	"unicode"

	"hull.dev/hull/internal/data/document"
)

// Aliases are the words that stand for one thing in the two places, such as their namespaces.
type Aliases []alias

type alias struct{ from, to string }

// With adds a pair of words, if they differ.
func (a Aliases) With(from, to string) Aliases {
	if from == to || min(len(from), len(to)) == 0 {
		return a
	}
	return append(slices.Clip(a), alias{from, to})
}

// Same reports whether two texts are equal but for the aliases, as db.staging.svc and db.prod.svc are.
// An alias counts only as a whole word. The same word may also be in both texts, with another meaning.
func (a Aliases) Same(from, to string) bool {
	type position struct{ from, to int }
	tried := map[position]bool{}
	for next := []position{{}}; len(next) > 0; {
		at := next[len(next)-1]
		next = next[:len(next)-1]
		for {
			for _, one := range a {
				after := position{at.from + len(one.from), at.to + len(one.to)}
				isAlias := hasWord(from, at.from, one.from) && hasWord(to, at.to, one.to)
				if isAlias && !tried[after] {
					tried[after] = true
					next = append(next, after)
				}
			}
			if at.from == len(from) || at.to == len(to) {
				break
			}
			if from[at.from] != to[at.to] {
				break
			}
			at.from, at.to = at.from+1, at.to+1
		}
		if at == (position{len(from), len(to)}) {
			return true
		}
	}
	return false
}

// hasWord reports whether text has the word at an offset, with no letter or digit on either side.
// One that may be an image's tag does not count.
func hasWord(text string, offset int, word string) bool {
	isPartOfWord := func(i int) bool {
		if i < 0 || i >= len(text) {
			return false
		}
		return unicode.IsLetter(rune(text[i])) || unicode.IsDigit(rune(text[i]))
	}
	if !strings.HasPrefix(text[offset:], word) {
		return false
	}
	isTag := strings.HasSuffix(text[:offset], ":") && !strings.HasPrefix(text[offset+len(word):], ":")
	isWhole := !isPartOfWord(offset-1) && !isPartOfWord(offset+len(word))
	return isWhole && !isTag
}

// sameTrees is Same for two values at a path. An image never counts, since web:staging is another image than web:prod.
func (a Aliases) sameTrees(path string, from, to *document.Node) bool {
	switch {
	case from == nil || to == nil:
		return from == to
	case from.Kind != to.Kind, len(from.Items) != len(to.Items), len(from.Fields) != len(to.Fields):
		return false
	case from.Kind == document.String && !mayBeImage(path, from.Text):
		return a.Same(from.Text, to.Text)
	case from.IsScalar():
		return document.Equal(from, to)
	}
	path += "." + from.GetText("name")
	sameItem := func(from, to *document.Node) bool { return a.sameTrees(path, from, to) }
	sameField := func(from, to document.Field) bool {
		return from.Key == to.Key && a.sameTrees(path+"."+from.Key, from.Value, to.Value)
	}
	return slices.EqualFunc(from.Items, to.Items, sameItem) && slices.EqualFunc(from.Fields, to.Fields, sameField)
}

// mayBeImage goes by the keys and names on the way to a text, and by a flag such as --image=.
func mayBeImage(path, text string) bool {
	if flag, _, isFlag := strings.Cut(text, "="); isFlag && strings.HasPrefix(flag, "-") {
		path = flag
	}
	path = strings.ToLower(path)
	endsIn := func(key string) bool { return strings.HasSuffix(path, key) }
	return strings.Contains(path, "image") || slices.ContainsFunc([]string{"tag", "repository", "registry"}, endsIn)
}

// Pair is the indexes of one thing in two lists. It has -1 for a list that lacks it.
type Pair struct{ From, To int }

// Name is a release's in one place.
type Name struct{ Namespace, Name string }

// PairReleases finds each release's counterpart: by namespace and name, then by name, and then by a name in which the aliases differ.
func PairReleases(from, to []Name, a Aliases) []Pair {
	return pairUp(from, to,
		func(f, t Name) bool { return f == t },
		func(f, t Name) bool { return f.Name == t.Name && a.Same(f.Namespace, t.Namespace) },
		func(f, t Name) bool { return f.Name == t.Name },
		func(f, t Name) bool { return a.With(f.Namespace, t.Namespace).Same(f.Name, t.Name) })
}

// PairInScope is for what runs in two namespaces or, if namespace is "", in two whole clusters.
// In those, releases of one name in different namespaces are different releases.
func PairInScope(namespace string, from, to []Name) []Pair {
	if namespace != "" {
		return PairReleases(from, to, nil)
	}
	return pairUp(from, to, func(f, t Name) bool { return f == t })
}

// pairUp tries each rule in turn on what the earlier ones have left. The first pairs are those of from, in its order.
func pairUp[T any](from, to []T, rules ...func(from, to T) bool) []Pair {
	pairs := make([]Pair, len(from))
	for i := range pairs {
		pairs[i] = Pair{i, -1}
	}
	taken := make([]bool, len(to))
	for _, same := range rules {
		for i := range from {
			for j := 0; j < len(to) && pairs[i].To < 0; j++ {
				if !taken[j] && same(from[i], to[j]) {
					pairs[i].To, taken[j] = j, true
				}
			}
		}
	}
	for j := range to {
		if !taken[j] {
			pairs = append(pairs, Pair{-1, j})
		}
	}
	return pairs
}
