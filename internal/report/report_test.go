package report

import (
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
)

func same(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestData(t *testing.T) {
	value := struct {
		ID   uint64 `json:"id"`
		Text string `json:"text"`
		Word string `json:"word"`
	}{1<<64 - 1, "<a>&\u202e", "no"}
	for format, want := range map[Format]string{
		JSON: "{\n  \"id\": 18446744073709551615,\n  \"text\": \"<a>&\\u202e\",\n  \"word\": \"no\"\n}\n",
		YAML: "id: 18446744073709551615\ntext: \"<a>&\\u202e\"\nword: \"no\"\n",
	} {
		var out strings.Builder
		if err := Data(&out, format, value); err != nil {
			t.Fatal(err)
		}
		same(t, out.String(), want)
	}
}

func TestColumns(t *testing.T) {
	var out strings.Builder
	if err := Columns(&out, []string{"NAME", "NOTE"}, [][]string{{"a\tb\n", "\x1b[2J"}, {"é\xff", "x"}, {"c", ""}}); err != nil {
		t.Fatal(err)
	}
	same(t, out.String(), "NAME     NOTE\na\\tb\\n   \\u001b[2J\né\uFFFD       x\nc\n")
}

func TestSpell(t *testing.T) {
	for _, bare := range []string{"stable", "nginx:1.27", "500m", "1.2.3", "two words", "*** (before)", "grüß"} {
		same(t, Spell(document.NewString(bare)), bare)
	}
	for text, want := range map[string]string{
		"": `""`, "8080": `"8080"`, "1e999": `"1e999"`, "true": `"true"`, "null": `"null"`, "(absent)": `"(absent)"`, "{}": `"{}"`,
		" a": `" a"`, "a\n": `"a\n"`, `"a"`: `"\"a\""`, "a\u200bb": `"a\u200bb"`, "a\x1b": `"a\x1b"`,
	} {
		same(t, Spell(document.NewString(text)), want)
	}
	same(t, Spell(nil), "(absent)")
	same(t, Spell(document.NewList(document.NewInt(1), document.NewString("1"))), `[1,"1"]`)
}
