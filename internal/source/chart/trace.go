package chart

import (
	"cmp"
	"encoding/base64"
	"iter"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// Tracer has to guess, since a chart's templates keep no trace of what they read:
// it names the overrides that differ from before, and whose new text is in the field.
func (c *Chart) Tracer(rendered *release.Content, before *document.Node) source.Tracer {
	given, _ := grammar.Apply(nil, rendered.Inputs.Overrides) // The render has read them already.
	changed := map[document.Input]string{}
	var inputs []document.Input
	for _, change := range diff.Compare(cmp.Or(before, document.NewMap()), cmp.Or(given, document.NewMap()), diff.Options{}) {
		for key, leaf := range leaves(change.Path.Dotted(), change.New) {
			input := document.Input{Key: key, At: leaf.Position()}
			changed[input] = leaf.Text
			inputs = append(inputs, input)
		}
	}
	return func(n *document.Node) []document.Input {
		return slices.DeleteFunc(slices.Clone(inputs), func(input document.Input) bool {
			for inner := range n.All() {
				if mentions(inner.Text, changed[input]) {
					return false
				}
			}
			return true
		})
	}
}

// mentions reports whether a text contains a value, plainly or in base64. A short
// value has to be the whole text, since "1" would otherwise be found everywhere.
func mentions(text, value string) bool {
	const short = 3
	if value == "" {
		return false
	}
	decoded, _ := base64.StdEncoding.DecodeString(text)
	if len(value) < short {
		return text == value || string(decoded) == value
	}
	return strings.Contains(text, value) || strings.Contains(string(decoded), value)
}

// leaves yields each scalar of a value with its dotted key.
func leaves(key string, n *document.Node) iter.Seq2[string, *document.Node] {
	return func(yield func(string, *document.Node) bool) {
		for _, c := range diff.Compare(n, n, diff.Options{Unchanged: true}) {
			if !yield(strings.TrimSuffix(key+"."+strings.TrimPrefix(c.Path.Dotted(), "."), "."), c.New) {
				return
			}
		}
	}
}
