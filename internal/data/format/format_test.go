package format

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
)

// read returns the documents as JSON with single quotes, or the error.
func read(f Format, text string) string {
	file, err := Parse("f", f, []byte(text), nil)
	if err != nil {
		return err.Error()
	}
	Align(file)
	return strings.ReplaceAll(strings.TrimSuffix(document.NewList(file.Documents...).String()[1:], "]"), `"`, "'")
}

func TestRead(t *testing.T) {
	const tooDeep = "nested deeper than the limit of 500 levels"
	for _, c := range []struct {
		format           Format
		name, text, want string
	}{
		{CSV, "column types", "a,b,c,d\n1.50,007,+1,1e3\n,1,1,1\n", `[{'a':1.50,'b':'007','c':'+1','d':'1e3'},{'a':'','b':'1','c':'1','d':'1'}]`},
		{CSV, "from a spreadsheet", "\ufeff;\r\na;b\r\n\r\n1,5;x\r\n;\r\n", `[{'a':'1,5','b':'x'}]`},
		{CSV, "tabs", "\"a,b,c\"\td\nx\ty\n", `[{'a,b,c':'x','d':'y'}]`},
		{CSV, "repeated header", "a,a#2,a,a\n1,2,3,4", `[{'a':1,'a#2':2,'a#3':3,'a#4':4}]`},
		{CSV, "one column", "run\na;b\nc\n", `[{'run':'a;b'},{'run':'c'}]`},
		{CSV, "only a header", "a,b\n", `[]`},
		{CSV, "lines that end in CR", "a,b\r1,2\r", "f:1: the lines end in CR alone; save the file with LF or CRLF"},
		{CSV, "blank", " \n\n", ``},
		{CSV, "short row", "a,b\n\"x\ny\",1\nhunter2\n", "f:4: the row has 1 cells and the header 2"},
		{CSV, "open quote", "a,b\n1,\"hunter2\n\n", `f:2: extraneous or missing " in quoted-field`},
		{CSV, "title", "Prices\n\na,b\n1,2\n", "[{'a':1,'b':2}]"},
		{CSV, "two titles", "Prices\nMarch\na;b\n1;2\n", "[{'a':1,'b':2}]"},
		{CSV, "title with a comma", "Prices, March\na;b;c\n1;2;3\n", "[{'a':1,'b':2,'c':3}]"},
		{CSV, "padded titles", "Prices,,\nMarch,,\na,b,c\n1,2,3\n", "[{'a':1,'b':2,'c':3}]"},
		{CSV, "a sep= line", "sep=|\na|b\n1,5|2\n", "[{'a':'1,5','b':2}]"},
		{CSV, "spaces after the commas", "a, b\n1, \"x, y\"\n", "[{'a':1,'b':'x, y'}]"},
		{CSV, "a space in one cell", "a,b\n1, x\n", "[{'a':1,'b':' x'}]"},
		{TSV, "commas in the header", "a,b,c\td\n1\t2\n", "[{'a,b,c':1,'d':2}]"},
		{JSONL, "rows", "{\"a\": 1}\n\n{\"a\": 2}\n", "[{'a':1},{'a':2}]"},
		{JSONC, "comments", "// one\n{\"a\": \"//\", /* two */}", "{'a':'//'}"},

		{TOML, "tables", "a.b = 1\n[[c]]\n[c.d]\n[[c]]\ne = [{f = []}]", `{'a':{'b':1},'c':[{'d':{}},{'e':[{'f':[]}]}]}`},
		{
			TOML, "numbers", "a = [0xff, 1_0, +0.10000000000000000001, -inf, 99999999999999999999]",
			`{'a':[255,10,0.10000000000000000001,'-.inf',99999999999999999999]}`,
		},
		{TOML, "dates", "a = [2001-02-03 04:05:06z, 2001-02-03, 04:05]", `{'a':['2001-02-03T04:05:06Z','2001-02-03','04:05:00']}`},
		{TOML, "comment", "# nothing\n", ``},
		{TOML, "repeated key", "a = 1\na = 'hunter2'", `f:2: the key "a" is already defined`},
		{TOML, "bare word", "\na = hunter2", "f:2: unexpected character"},
		{TOML, "text after a value", "\na = 1 hunter2", "f:2: expected newline"},
		{TOML, "no such day", "a = [\n2001-02-30]", "f:2: not a valid number, date or time"},
		{TOML, "deep key", "\n" + strings.Repeat("a.", 100_000) + "a = 1", "f:2: " + tooDeep},
		{TOML, "deep list", "a = " + strings.Repeat("[", 600) + strings.Repeat("]", 600), "f:1: " + tooDeep},

		{XML, "elements", `<r x:a="1"> b <c/><![CDATA[<d>]]></r>`, `{'$text':'b <d>','@x:a':'1','c':{}}`},
		{XML, "repeats", `<r><a><b/><b/></a><a><b/></a></r>`, `{'a':[{'b':[{},{}]},{'b':[{}]}]}`},
		{XML, "comment", "<!-- nothing -->\n", ``},
		{XML, "ampersand", "<r>\n&hunter2;</r>", "f:2: an & that starts no known entity; write &amp;"},
		{XML, "stray bracket", "<r>\na<2hunter2</r>", "f:2: invalid XML name"},
		{XML, "wrong end", "<r><a>hunter2\n</r>", "f:2: </r> does not close the open element"},
		{XML, "no end", "<r>\nhunter2", "f:2: <r> is not closed"},
		{XML, "two roots", "<r/>\n<r/>", "f:2: a second root element; XML has only one"},
		{XML, "loose text", "<r/>\nhunter2", "f:2: text outside the root element"},
		{XML, "repeated attribute", `<r a="1" a="hunter2"/>`, "f:1: <r> repeats an attribute"},
		{XML, "deep", strings.Repeat("<a>", 100_000), "f:1: nested deeper than the limit of 250 elements"},
	} {
		if got := read(c.format, c.text); got != c.want {
			t.Errorf("%s, %s:\n got %.200s\nwant %s", c.format, c.name, got, c.want)
		}
	}
}

func TestTOMLAcceptsWhatTheDecoderDoes(t *testing.T) {
	key := `[ab](\.[ab]){0,2}`
	structure := rapid.StringMatching(`(\[` + key + `\]\n|\[\[` + key + `\]\]\n|` + key + `=(1|\[\{\}\]|\{` + key + `=1,` + key + `=\{\}\})\n){1,5}`)
	value := rapid.StringMatching(`a=([-+01_.e]{1,5}|0[xob][017_f]{0,3}|[-+]?(inf|nan)|["'\[\]{}\\,\na]{0,4}|(2001-[01]2-[03]1[T ]?)?([02]4:[06]0(:00)?(\.5?)?(Z|\+01:00)?)?)`)
	documenttest.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.OneOf(structure, value), 30, 30).Draw(t, "texts") {
			_, got := Parse("f", TOML, []byte(text), nil)
			want := toml.Unmarshal([]byte(text), &map[string]any{})
			if want != nil && strings.Contains(want.Error(), "out of range") {
				continue // A float too large for the decoder is a number here.
			}
			if (got == nil) != (want == nil) || got != nil && !strings.HasPrefix(got.Error(), "f:") {
				t.Fatalf("%q: got %v, want %v", text, got, want)
			}
		}
	})
}

func TestDocumentSurvivesEachFormat(t *testing.T) {
	word := rapid.Map(rapid.StringMatching(`[a-c]([ ,;"<&\n]?[a-c])*`), document.NewString)
	record := func(a, b string, values *rapid.Generator[*document.Node]) *rapid.Generator[*document.Node] {
		return rapid.Custom(func(t *rapid.T) *document.Node {
			return document.NewMap().With(a, values.Draw(t, a)).With(b, values.Draw(t, b))
		})
	}
	several := func(item *rapid.Generator[*document.Node]) *rapid.Generator[*document.Node] {
		return rapid.Map(rapid.SliceOfN(item, 2, 4), func(items []*document.Node) *document.Node { return document.NewList(items...) })
	}
	tree := documenttest.MapOf(documenttest.Tree(2))
	for f, trees := range map[Format]*rapid.Generator[*document.Node]{
		JSON: tree,
		YAML: tree,
		TOML: rapid.Map(tree, func(n *document.Node) *document.Node { return withoutNulls(n).With("k", document.NewInt(1)) }),
		CSV:  several(record("a", "b", word)),
		XML:  record("a", "b", several(record("@c", textKey, word))),
	} {
		t.Run(string(f), func(t *testing.T) {
			documenttest.Check(t, func(t *rapid.T) {
				want := trees.Draw(t, "tree")
				text, err := (&File{Format: f, Documents: []*document.Node{want}}).Bytes()
				if err != nil {
					t.Fatal(err)
				}
				if got, err := Parse("f", f, text, nil); err != nil || !document.Equal(got.Documents[0], want) {
					t.Fatalf("%s\nreads as %v, %v", text, got.Documents, err)
				}
			})
		})
	}
}

func withoutNulls(n *document.Node) *document.Node {
	if n.Is(document.Null) {
		return document.NewBool(false)
	}
	out := &document.Node{Kind: n.Kind, Text: n.Text}
	for _, item := range n.Items {
		out.Items = append(out.Items, withoutNulls(item))
	}
	for _, f := range n.Fields {
		out.Fields = append(out.Fields, document.Field{Key: f.Key, Value: withoutNulls(f.Value)})
	}
	return out
}

func BenchmarkRead(b *testing.B) {
	for _, c := range []struct {
		format           Format
		head, line, tail string
	}{{TOML, "[t]\n", "k%d = 1\n", ""}, {CSV, "a,b\n", "%d,x\n", ""}, {XML, "<r>", "<a>%d</a>\n", "</r>"}} {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(c.format, "/", n), func(b *testing.B) {
				text := []byte(c.head)
				for i := range n {
					text = fmt.Appendf(text, c.line, i)
				}
				text = append(text, c.tail...)
				for b.ReportAllocs(); b.Loop(); {
					file, err := Parse("f", c.format, text, nil)
					if err != nil {
						b.Fatal(err)
					}
					Align(file)
				}
			})
		}
	}
}
