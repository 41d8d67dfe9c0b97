package document_test

import (
	"testing"

	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
)

func TestYAMLIsWhatTheLibraryWrites(t *testing.T) {
	nearWords := rapid.Map(rapid.StringMatching(`[a-zN0-9:./_ #@-]{0,5}|y|no|Null|TRUE|a{95,135}`), document.NewString)
	documenttest.Check(t, func(t *rapid.T) {
		word, tree := nearWords.Draw(t, "word"), documenttest.Tree(3).Draw(t, "tree")
		nested := document.NewList(document.NewList(word, word), document.NewMap().With(word.Text, document.NewList(word)).With("z", word))
		for _, n := range []*document.Node{tree, nested, document.NewMap().With("a", nested).With("b", tree)} {
			if got, want := string(n.YAML()), string(n.Encoded()); got != want {
				t.Fatalf("got\n%s\nwant\n%s", got, want)
			}
		}
	})
}
