package plan

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// withRandomNamesOf returns the hooks and tests of old, in which each object with a random name has the random
// values of its successor in next. A comparison of the two then shows only what really changes.
//
// It needs no render. The probes of next were rendered with fixed random values, so a word in which an
// object differs from its probe is random. The old side needs no probes, which Helm's records do not have.
func withRandomNamesOf(old, next *release.Content) *release.Content {
	aligned := &release.Content{Hooks: cloneHooks(old.Hooks), Tests: cloneHooks(old.Tests)}
	oldIDs, nextIDs := object.Index(old.HookObjects()), object.Index(next.HookObjects())
	var dropped []*object.Object
	for _, objects := range aligned.Lists() {
		for i, o := range objects {
			if !nextIDs[o.ID()].Exists() {
				dropped = append(dropped, &objects[i])
			}
		}
	}
	added := slices.DeleteFunc(next.HookObjects(), func(o object.Object) bool { return oldIDs[o.ID()].Exists() })
	probes := probesWithRandomNames(next)

	// Several tests may have the same name but for its random part. So those that have not changed are paired first.
	sameContent := func(a, b object.Object) bool { return document.Equal(a.Node, b.Node) }
	sameName := func(a, b object.Object) bool { return a.ID() == b.ID() }
	for _, matches := range []func(a, b object.Object) bool{sameContent, sameName} {
		var unpaired []object.Object
		for _, successor := range added {
			i, renamed := findPredecessor(successor, dropped, closestProbes(successor, probes), matches)
			if i < 0 {
				unpaired = append(unpaired, successor)
				continue
			}
			*dropped[i] = renamed
			dropped = slices.Delete(dropped, i, i+1)
		}
		added = unpaired
	}
	return aligned
}

func cloneHooks(hooks []release.Hook) []release.Hook {
	hooks = slices.Clone(hooks)
	for i := range hooks {
		hooks[i].Objects = slices.Clone(hooks[i].Objects)
	}
	return hooks
}

// probesWithRandomNames returns the probes that are named like no object of their own content.
func probesWithRandomNames(content *release.Content) []object.Object {
	named := map[object.ID]bool{}
	for _, o := range content.AllObjects() {
		named[object.ID{GroupKind: o.ID().GroupKind, Name: o.Name()}] = true
	}
	return slices.DeleteFunc(slices.Clone(content.Probes), func(probe object.Object) bool {
		return named[object.ID{GroupKind: probe.ID().GroupKind, Name: probe.Name()}]
	})
}

// closestProbes returns the probes of an object's kind whose names differ from its own in the fewest words.
// Taking another test's probe would make the word that tells the two tests apart look random.
func closestProbes(o object.Object, probes []object.Object) (closest []object.Object) {
	own := wordsOf(o.Name())
	fewest := len(own)
	for _, probe := range probes {
		fixed := wordsOf(probe.Name())
		if probe.Kind() != o.Kind() || len(fixed) != len(own) {
			continue
		}
		differing := 0
		for i := range own {
			if own[i] != fixed[i] {
				differing++
			}
		}
		if differing < fewest {
			fewest, closest = differing, nil
		}
		if differing == fewest {
			closest = append(closest, probe)
		}
	}
	return closest
}

// findPredecessor returns the index of the first candidate that matches once it has the successor's random values, or -1.
func findPredecessor(
	successor object.Object, candidates []*object.Object, probes []object.Object, matches func(a, b object.Object) bool,
) (int, object.Object) {
	for i, candidate := range candidates {
		for _, probe := range probes {
			renamed := object.Object{Node: withRandomOf(candidate.Node, successor.Node, probe.Node)}
			if matches(renamed, successor) {
				return i, renamed
			}
		}
	}
	return -1, object.Object{}
}

// withRandomOf returns old, with the text of next wherever the two differ only in random words.
func withRandomOf(old, next, probe *document.Node) *document.Node {
	switch {
	case next == nil || probe == nil:
		return old
	case old.Is(document.Map):
		fields := slices.Clone(old.Fields)
		for i, f := range fields {
			fields[i].Value = withRandomOf(f.Value, next.Get(f.Key), probe.Get(f.Key))
		}
		return old.WithFields(fields)
	case old.Is(document.List):
		items := slices.Clone(old.Items)
		for i, item := range items {
			items[i] = withRandomOf(item, next.At(i), probe.At(i))
		}
		return old.WithItems(items)
	case old.Text != next.Text && differsOnlyByRandom(old.Text, next.Text, probe.Text):
		return next
	}
	return old
}

func differsOnlyByRandom(oldText, nextText, fixedText string) bool {
	old, next, fixed := wordsOf(oldText), wordsOf(nextText), wordsOf(fixedText)
	if len(old) != len(next) || len(next) != len(fixed) {
		return false
	}
	for i := range next {
		if old[i] == next[i] {
			continue
		}
		if !isRandom(old[i], fixed[i]) || !isRandom(next[i], fixed[i]) {
			return false
		}
	}
	return true
}

// isRandom reports whether a word may come from the function that gave the probe its fixed word.
// A probe is also rendered as revision 1, and a revision's number is not random.
func isRandom(word, fixed string) bool {
	if word == fixed || len(fixed) == 1 {
		return false
	}
	bothNumbers := strings.Trim(word+fixed, "0123456789") == ""
	return bothNumbers || len(word) == len(fixed)
}

var wordOrSymbol = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)[\pL\pN]+|.`) })

// wordsOf splits a text into runs of letters and digits, and the single characters between those.
func wordsOf(text string) []string { return wordOrSymbol().FindAllString(text, -1) }
