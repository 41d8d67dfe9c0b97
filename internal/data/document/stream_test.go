package document

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// The parser, given the whole file, is the oracle. The odd parts are those that a cut could get wrong.
func TestPiecesGiveWhatTheWholeGives(t *testing.T) {
	odd := []string{
		"q: \"a\n- b\"\n", "q: 'a\n--- b'\n", "f: [a,\n- b]\n", "a: &x 1\n", "b: *x\n", "k: |+\n  text\n\n", "d: 1\nd: 2\n", "t: !Ref x\n",
		"# note\n", "...\n", "%YAML 1.1\n", "---x: 1\n", "--- |\n text\n", "items:\n- 1\n", "\tz: 1\n", "---\t# tab\n",
		"w: \"\nitems:\n- 1\n\"\n",
	}
	random := rand.New(rand.NewPCG(1, 2))
	inPieces := 0
	for round := range 150 {
		var text strings.Builder
		list := round%2 == 0
		if list {
			text.WriteString("apiVersion: v1\nitems:\n")
		}
		oddAt := []int{random.IntN(25), random.IntN(25)}
		for i := range 20 {
			part := fmt.Sprintf("apiVersion: v1\nkind: A\nn: %d\nmode: 0644\non: yes\npad: %s\n", i, strings.Repeat("x", smallFile/19))
			extra := ""
			if i == oddAt[0] || i == oddAt[1] {
				extra = odd[random.IntN(len(odd))]
			}
			if !list {
				text.WriteString("---\n" + part + extra)
			} else if indent := strings.NewReplacer("\n", "\n  ").Replace; round%4 == 0 {
				text.WriteString(strings.TrimRight("- "+indent(part+extra), " "))
			} else {
				text.WriteString("- " + indent(part) + extra + "\n")
			}
		}
		if list && round%3 > 0 {
			text.WriteString("kind: List\n")
		}
		describe := func(shared *Shared) string {
			var out strings.Builder
			options := Options{Dialect: ByDocument, Shared: shared, Tagged: func(tag string) { out.WriteString(tag) }}
			options.Duplicate = func(err error) { out.WriteString(err.Error()) }
			documents, err := ParseYAML("f", []byte(text.String()), options)
			for n := range NewList(documents...).All() {
				fmt.Fprintln(&out, n.Kind, n.Text[:min(len(n.Text), 20)], len(n.Items), len(n.Fields))
			}
			return fmt.Sprint(&out, err)
		}
		if describe(&Shared{}) != describe(nil) {
			t.Fatalf("round %d differs:\n%s", round, strings.ReplaceAll(text.String(), "xx", ""))
		}
		if _, err := (&Shared{}).parse([]byte(text.String()), ByDocument); err == nil {
			inPieces++
		}
	}
	if inPieces < 20 {
		t.Errorf("only %d files were parsed in pieces", inPieces)
	}
}
