package document

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// agreesWithTheParser reports whether readBlock took the text.
func agreesWithTheParser(t *testing.T, text string, dialect Dialect) bool {
	got, simple := readBlock([]byte(text), dialect, &Origin{})
	if !simple {
		return false
	}
	describe := func(documents ...*Node) string {
		var out strings.Builder
		for n := range NewList(documents...).All() {
			fmt.Fprintln(&out, n.Kind, n.Line, n)
		}
		return out.String()
	}
	want, err := (&yamlReader{options: Options{Dialect: dialect}, origin: &Origin{}}).all([]byte(text))
	if err != nil || describe(got) != describe(want...) {
		t.Fatalf("in dialect %d:\n%s\nreads as\n%s\nand the parser gives %v\n%s", dialect, text, describe(got), err, describe(want...))
	}
	return true
}

func TestReadBlockAgreesWithTheParser(t *testing.T) {
	starts := []string{"", "", "", " ", "  ", "  ", "    ", "- ", "- ", "  - ", "-  ", "- - ", "-", "# ", "--- ", "? "}
	keys := []string{
		"a:", "b:", "c: ", "d: ", "e: ", "y: ", "null: ", "apiVersion: ", "kind: ", "a.b/c-d:  ", "", "", "1: ", "<<: ",
		"a b: ", "f :",
	}
	values := strings.Split(`|||x|v1|yes|0644|1.10|1e3|~|null|{}|[]|"q"|'q'|""|"a\n"|'it''s'|"a" b|a b|a: b|a:b|a #c|a#c|--x|-1|-|a:|[a]|a]|a, b|`+
		`*x|&x y|!t x|>|%|2001-01-01|=|<<|---|...|"|a"`, "|")
	random, taken := rand.New(rand.NewPCG(3, 4)), 0
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	for round := range 200_000 {
		var text strings.Builder
		for range 1 + random.IntN(5) {
			text.WriteString(pick(starts) + pick(keys) + pick(values[:4+random.IntN(len(values)-3)]) + "\n")
		}
		if agreesWithTheParser(t, text.String(), Dialect(round%4)) {
			taken++
		}
	}
	if taken < 5000 {
		t.Errorf("only %d texts were taken", taken)
	}
}

func FuzzReadBlock(f *testing.F) {
	f.Add("---\napiVersion: v1\nkind: A\nspec:\n  # note\n  items:\n  - name: 'a'\n    on: yes\n    args:\n      - --x\n  - 1\n  none:\nz: {}\n", uint8(2))
	f.Fuzz(func(t *testing.T, text string, dialect uint8) { agreesWithTheParser(t, text, Dialect(dialect%4)) })
}
