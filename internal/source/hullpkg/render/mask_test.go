package render

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/document"
)

// maskAgreesWithParser asks the YAML parser which of the @ in a text are in
// scalars. With an expression in place of each, exactly those must be masked.
func maskAgreesWithParser(t rapid.TB, text string) {
	const word = "PROBE"
	// Tags, anchors and directives are no scalars, and the parser also breaks lines at CR, NEL, LS and PS.
	if strings.ContainsAny(text, "$!&*%\r\u0085\u2028\u2029\ufeff") || strings.Contains(text, word) ||
		strings.Contains(text, "<<") || len(text) > 200 {
		return
	}
	distinct := func(open, end string) string {
		out := text
		for i := 0; strings.Contains(out, "@"); i++ {
			out = strings.Replace(out, "@", open+word+string(rune('À'+i))+end, 1)
		}
		return out
	}
	plain, err := document.ParseYAML("t", []byte(distinct("Z", "")), document.Options{})
	if err != nil {
		return
	}
	m, err := maskYAML("t", distinct("${", "}"))
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	masked, err := document.ParseYAML("t", m.text, document.Options{})
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	want, got := document.NewList(plain...).String(), document.NewList(masked...).String()
	if strings.Contains(got, word) || len(m.hidden) != strings.Count(want, word) {
		t.Fatalf("%q is masked as %q", text, m.text)
	}
}

func TestMaskFindsCommentsAsTheParserDoes(t *testing.T) {
	token := rapid.SampledFrom([]string{
		"a: ", "b: ", "- ", "? ", ": ", "|", ">2", "'", `"`, `\"`, "[", "]", "{", "}", ", ", "x", "@", " #", " # @", "#@",
		"---",
	})
	line := rapid.Custom(func(t *rapid.T) string {
		return strings.Repeat(" ", rapid.IntRange(0, 4).Draw(t, "indent")) + strings.Join(rapid.SliceOfN(token, 0, 3).Draw(t, "tokens"), "")
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, lines := range rapid.SliceOfN(rapid.SliceOfN(line, 1, 5), 100, 100).Draw(t, "texts") {
			maskAgreesWithParser(t, strings.Join(lines, "\n"))
		}
	})
}

func FuzzMask(f *testing.F) {
	for _, seed := range []string{"a: @ # @", "- a: |\n    # @\n  # @\n", "a: 'x\n # @' # @", "[@, # @\n {a: \"\\\" #@\"}]",
		"a: ${b\n'}'} $${c}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		text = strings.ToValidUTF8(text, "\ufffd") // A template is decoded before it is masked.
		maskAgreesWithParser(t, text)
		m, err := maskYAML("t", text)
		if err != nil {
			return
		}
		c := newCompiler("t", m, nil)
		if got, want := c.unmask(string(m.text)), text; !strings.Contains(text, "$${") && got != want {
			t.Fatalf("unmasked %q, want %q", got, want)
		}
		if got, want := m.line(2+strings.Count(string(m.text), "\n")), 2+strings.Count(text, "\n"); got != want {
			t.Fatalf("%q ends before line %d, want %d", text, got, want)
		}
	})
}

func TestTextThatLooksLikeAPlaceholderStaysText(t *testing.T) {
	m, err := maskYAML("t", widget(" ${values.s}")["templates/t.yaml"])
	if err != nil {
		t.Fatal(err)
	}
	lookalike := m.marker + "0Z"
	if got := widget(" ${values.s}"+lookalike).mustRender(t, Input{}).Objects[0].GetText("x"); got != "web"+lookalike {
		t.Errorf("got %s", got)
	}
}
