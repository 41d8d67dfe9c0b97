// Package documenttest generates trees for property tests.
//
// The generators favour what breaks parsers, printers and comparisons: text that
// looks like another type, awkward white space, and keys that often collide.
package documenttest

import (
	"flag"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/document"
)

var fixSeed = sync.OnceValue(func() error {
	if flag.Lookup("rapid.seed").Value.String() != "0" {
		return nil
	}
	return flag.Set("rapid.seed", "1")
})

// Check is rapid.Check with a fixed seed, unless -rapid.seed gives another.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	if err := fixSeed(); err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, property)
}

// Text generates valid UTF-8.
func Text() *rapid.Generator[string] {
	word := rapid.SampledFrom([]string{
		"", "a", "b", "name", "null", "~", "true", "yes", "No", "y", "0", "1", "-1", "1.0", "007", "0x1F", "0o7", "0b1", "1_0", "1e3",
		".inf", ".nan", "12:30", "2001-02-03", "2001-02-03T04:05:06Z", "<<", "=", "---", "...", "- ", "? ", ": ", ":", " #", "#",
		"*", "&", "!", "|", ">", "%", "@", "`", "'", `"`, `\`, "{", "}", "[", "]", ",", ".", " ", "\t", "\n", "\r", "\r\n",
		"\x00", "\x1b", "\x7f", "\u0085", "\u00a0", "\u2028", "\u202e", "\ufeff", "\ufffd", "\uffff", "é", "😀",
		strings.Repeat("long words ", 15),
	})
	joined := rapid.Map(rapid.SliceOfN(word, 2, 6), func(words []string) string { return strings.Join(words, "") })
	return rapid.OneOf(word, joined, rapid.String())
}

// Scalar generates nulls, booleans, strings, and numbers that an int64 or a float64 holds.
func Scalar() *rapid.Generator[*document.Node] {
	return rapid.OneOf(
		rapid.Map(Text(), document.NewString),
		rapid.Map(rapid.Int64(), document.NewInt),
		rapid.Map(rapid.Bool(), document.NewBool),
		rapid.Just(document.NewNull()),
		rapid.Map(rapid.Float64Range(-1e15, 1e15), document.NewFloat),
		rapid.Map(rapid.SampledFrom([]string{"1.0", "1.10", "1e3", "1E-2", "-0.50", "+1", ".5", "5.", "0x1F", "0o17"}), document.NewNumber),
	)
}

// Tree generates any value, with lists and maps nested at most depth deep.
func Tree(depth int) *rapid.Generator[*document.Node] {
	if depth == 0 {
		return Scalar()
	}
	inner := Tree(depth - 1)
	list := rapid.Map(rapid.SliceOfN(inner, 0, 4), func(items []*document.Node) *document.Node { return document.NewList(items...) })
	return rapid.OneOf(MapOf(inner), list, Scalar())
}

// MapOf generates maps of the given values.
func MapOf(values *rapid.Generator[*document.Node]) *rapid.Generator[*document.Node] {
	return rapid.Map(rapid.MapOfN(Text(), values, 0, 4), func(entries map[string]*document.Node) *document.Node {
		var fields []document.Field
		for key, value := range entries {
			fields = append(fields, document.Field{Key: key, Value: value})
		}
		return document.NewMap(fields...)
	})
}
