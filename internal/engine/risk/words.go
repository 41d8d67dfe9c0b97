package risk

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// mostNames is how many names a message lists before it counts the rest.
const mostNames = 5

// about returns a risk whose sentence starts with the object's name.
func about(kind Kind, ref object.Ref, predicate string) Risk {
	return Risk{Kind: kind, Object: ref, Message: ref.String() + " " + document.Printable(predicate) + "."}
}

// series joins phrases as in "a, b and c".
func series(phrases []string) string {
	last := len(phrases) - 1
	if last < 1 {
		return strings.Join(phrases, "")
	}
	return strings.Join(phrases[:last], ", ") + " and " + phrases[last]
}

// some lists the first few names in order, each once, and counts the rest.
func some(names []string) string {
	names = distinct(names)
	if len(names) > mostNames+1 { // "And 1 more" is no shorter than the name.
		names = append(names[:mostNames], fmt.Sprintf("%d more", len(names)-mostNames))
	}
	return series(names)
}

// named is [some] after a noun, as in "the hosts a and b".
func named(noun string, names []string) string {
	if len(distinct(names)) > 1 {
		noun = plural(noun)
	}
	return "the " + noun + " " + some(names)
}

// counted returns a number with its noun, which may be a kind.
func counted(n int, noun string) string {
	if n != 1 {
		noun = plural(noun)
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func plural(noun string) string {
	switch {
	case strings.HasSuffix(noun, "ss"):
		return noun + "es"
	case strings.HasSuffix(noun, "s"):
		return noun
	case strings.HasSuffix(noun, "y") && !strings.HasSuffix(noun, "ay"):
		return strings.TrimSuffix(noun, "y") + "ies"
	}
	return noun + "s"
}

// distinct returns the texts sorted, each once.
func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// without returns the items that others lacks.
func without[T comparable](items, others []T) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return slices.Contains(others, item) })
}

// textsAt returns the text at some keys in each item of a list, where there is one. With no keys, those are the items themselves.
func textsAt(list *document.Node, keys ...string) []string {
	var texts []string
	for _, item := range list.Elements() {
		if n := item.Get(keys...); n.Is(document.Number) || n.GetText() != "" {
			texts = append(texts, n.Text)
		}
	}
	return texts
}

// shown returns texts from an object's fields as a message may show them. The masker knows a value that a
// template has derived from a secret only in its place. So a text is shown if the masked object still has it.
func (s Situation) shown(o object.Object, texts ...string) []string {
	if s.Masker == nil || len(texts) == 0 {
		return texts
	}
	masked, hides := s.Masker.Document(o.Node)
	if !hides {
		return texts
	}
	before, after := string(o.JSON()), string(masked.JSON())
	texts = slices.Clone(texts)
	for i, text := range texts {
		if strings.Contains(before, text) && !strings.Contains(after, text) {
			texts[i] = "(masked)"
		}
	}
	return texts
}
