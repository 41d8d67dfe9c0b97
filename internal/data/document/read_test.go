package document_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"hull.dev/hull/internal/data/document"
)

type parser func(file string, data []byte, options document.Options) ([]*document.Node, error)

// read returns the documents as JSON with spaces between them, or the error.
func read(parse parser, text string, dialect document.Dialect) string {
	documents, err := parse("f", []byte(text), document.Options{Dialect: dialect})
	if err != nil {
		return err.Error()
	}
	list := fmt.Sprint(documents)
	return list[1 : len(list)-1]
}

func TestDialects(t *testing.T) {
	for _, test := range []struct{ scalar, core, kubectl string }{
		{"yes", `"yes"`, `true`},
		{"Off", `"Off"`, `false`},
		{"n", `"n"`, `false`},
		{"yEs", `"yEs"`, `"yEs"`},
		{"'yes'", `"yes"`, `"yes"`},
		{"TRUE", `true`, `true`},
		{"~", `null`, `null`},
		{"", `null`, `null`},
		{"0644", `"0644"`, `420`},
		{"0o644", `420`, `420`},
		{"089", `"089"`, `89`},
		{"0x1F", `31`, `31`},
		{"0b11", `"0b11"`, `3`},
		{"0b-11", `"0b-11"`, `-3`},
		{"1_000", `"1_000"`, `1000`},
		{"1.10", `1.10`, `1.10`},
		{"+.5", `0.5`, `0.5`},
		{"1234e56", `1234e56`, `1234e56`},
		{"1e999", `1e999`, `"1e999"`},
		{"9007199254740993", `9007199254740993`, `9007199254740993`},
		{"-.Inf", `"-.inf"`, `"-.inf"`},
		{"1.2.3", `"1.2.3"`, `"1.2.3"`},
		{"12:30", `"12:30"`, `"12:30"`},
		{"2001-02-03", `"2001-02-03"`, `"2001-02-03"`},
		{"!!str 1", `"1"`, `"1"`},
		{"!!int '1'", `1`, `1`},
		{"!!binary aGk=", `"aGk="`, `"hi"`},
		{"!Ref name", `{"!Ref":"name"}`, `{"!Ref":"name"}`},
	} {
		for dialect, want := range map[document.Dialect]string{document.Core: test.core, document.Kubectl: test.kubectl} {
			if got := read(document.ParseYAML, "- "+test.scalar, dialect); got != "["+want+"]" {
				t.Errorf("%s in dialect %d: got %s, want [%s]", test.scalar, dialect, got, want)
			}
		}
	}
}

func TestYAMLStructure(t *testing.T) {
	for name, test := range map[string]struct{ text, want string }{
		"empty file":            {"", ``},
		"empty documents":       {"---\n# nothing\n---\na: 1\n---\nnull\n---\nb: 2\n...\n", `{"a":1} {"b":2}`},
		"dialect by document":   {"a: yes\n---\n{apiVersion: v1, kind: K, a: yes}", `{"a":"yes"} {"a":true,"apiVersion":"v1","kind":"K"}`},
		"keys are text":         {"{no: a, 1.0: b, null: c}", `{"1.0":"b","no":"a","null":"c"}`},
		"version directive":     {"%YAML 1.2\n---\na: 1", `{"a":1}`},
		"JSON's escapes":        {`{"a": "\ud83d\ude00\/"}`, `{"a":"😀/"}`},
		"alias":                 {"a: &x [1]\nb: *x", `{"a":[1],"b":[1]}`},
		"alias of a key":        {"&x a: 1\nb: *x", `{"a":1,"b":"a"}`},
		"alias as a key":        {"a: &x k\n*x : 1", `{"a":"k","k":1}`},
		"anchor set again":      {"[&x 1, *x, &x 2, *x]", `[1,1,2,2]`},
		"own key beats a merge": {"a: 1\n<<: {a: 2, b: 2}", `{"a":1,"b":2}`},
		"earlier merge wins":    {"<<: [{a: 1}, {a: 2, b: 2}]", `{"a":1,"b":2}`},
		"merge is shallow":      {"<<: {a: {b: 1}}\na: {c: 2}", `{"a":{"c":2}}`},
		"merge of a merge":      {"- &x {a: 1}\n- &y {<<: *x, b: 2}\n- {<<: *y, a: null}", `[{"a":1},{"a":1,"b":2},{"a":null,"b":2}]`},
		"quoted << is a key":    {"'<<': {a: 1}", `{"<<":{"a":1}}`},
	} {
		if got := read(document.ParseYAML, test.text, document.ByDocument); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func checkErrors(t *testing.T, parse parser, wants map[string]string) {
	t.Helper()
	for text, want := range wants {
		_, err := parse("f", []byte(text), document.Options{Dialect: document.Kubectl})
		if _, placed := errors.AsType[*document.Error](err); !placed || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		} else if strings.Contains(err.Error(), "hunter") || strings.Contains(err.Error(), "§") {
			t.Errorf("%q: the error quotes a value: %v", text, err)
		}
	}
}

func TestYAMLErrors(t *testing.T) {
	checkErrors(t, document.ParseYAML, map[string]string{
		"a: 1\nb: hunter2: x":                         "f:2: invalid YAML: mapping values are not allowed",
		"a: hunter2: x":                               "f:1: invalid YAML: mapping values are not allowed",
		"a: 1\n---\nb: 'hunter2":                      "f:3: invalid YAML: found unexpected end of stream",
		"a: 1\nb: \"\\§\"":                            "f:2: invalid YAML: found unknown escape character",
		"a: 1\nb: @hunter2":                           "f:2: invalid YAML: found character that cannot start any token",
		"a: 1\nb: 2\nc: [1, 2\nd: 3":                  "f:3: invalid YAML: did not find expected ',' or ']'",
		"a:\n  b: 1\n  c: 2\n d: 3":                   "f:4: invalid YAML: did not find expected key",
		"a: 1\nb: 2\n- c":                             "f:3: invalid YAML: did not find expected key",
		"a:\n  b:\n    c: 1\n    d: 2\n   e: 3\nf: 4": "f:5: invalid YAML: did not find expected key",
		"a:\n  - b\n  - c\n  d: 1\ne: 2":              "f:4: invalid YAML: did not find expected '-' indicator",
		"a:\n\tb: 1":                                  "f:2: invalid YAML: the line is indented with a tab",
		"a:\n  b: 1\n\tc: 2":                          "f:3: invalid YAML: the line is indented with a tab",
		"a: 1\nb: *hunter2":                           "f:2: invalid YAML: an alias has no anchor",
		"a: 1\nb: hunter\x1b2":                        "f:2: invalid YAML: control characters",
		"a: 1\nb: &x [*x]":                            "f:2: an alias refers to a value that contains it",
		"a: 1\nb: {{ hunter2 }}":                      "f:2: a map's key must be text",
		"a: 1\n<<: hunter2":                           "f:2: << merges maps, not a string",
		"a: 1\nb: !!int hunter2":                      "f:2: the value does not fit its tag !!int",
		"a: 1\nb: !!binary hunter2":                   "f:2: a !!binary value is not base64",
		"a: hunter2\nb: 1\na: hunter3":                `f:3: the key "a" is repeated from line 1`,
		"a: 1\nb: hunter\xe9\nc: 2":                   "f:2: not UTF-8 text",
		"a\x00:\x00 \x001\x00\n\x00":                  "f:1: not UTF-8 text",
		"{\"a\": 1,\n\"a\": \"hunter\"}":              `f:2: the key "a" is repeated from line 1`,
	})
}

func TestJSONErrors(t *testing.T) {
	checkErrors(t, document.ParseJSON, map[string]string{
		"{\n\"a\": \"hunter2":       "f:2: invalid JSON: the file ends in the middle of a value",
		"[1,\n2\n\n":                "f:2: invalid JSON: the file ends in the middle of a value",
		"[\n1,\n]":                  "f:2: invalid JSON: a trailing comma",
		"{\n\"a\": 1,\n}":           "f:2: invalid JSON: a trailing comma",
		"{\n// hunter2\n}":          "f:2: invalid JSON: comments are not allowed",
		"{\n\"a\": §}":              "f:2: invalid JSON: unexpected character",
		"{\n\"a\": \"\\§\"}":        "f:2: invalid JSON: unexpected escape sequence",
		"{\n\"a\": tr§}":            "f:2: invalid JSON: unexpected character",
		"{\n\"a\": 1\n\"b\": 2}":    "f:3: invalid JSON: unexpected character",
		"{\n1: \"hunter2\"}":        "f:2: invalid JSON: object member name must be a string",
		"{}\n]":                     "f:2: invalid JSON: unexpected character",
		"{\"a\": 1,\n\"a\": [\n1]}": `f:2: the key "a" is repeated from line 1`,
	})
}

func TestRepeatedKeyAsAWarning(t *testing.T) {
	for _, parse := range []parser{document.ParseYAML, document.ParseJSON} {
		var warnings []error
		documents, err := parse("f", []byte("{\"a\": 1,\n\"a\": 2}"), document.Options{Duplicate: func(w error) {
			warnings = append(warnings, w)
		}})
		if got, want := fmt.Sprint(documents, warnings, err), `[{"a":2}] [f:2: the key "a" is repeated from line 1] <nil>`; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, err := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		return encoded
	}
	for clean, parse := range map[string]parser{
		"a: |\n  é\n  😀\nb:\n  - 1\n":               document.ParseYAML,
		"{\"a\":\n\"é\\n😀\\n\",\n\n\"b\": [\n1]}\n": document.ParseJSON,
	} {
		windows := strings.ReplaceAll(clean, "\n", "\r\n")
		for _, saved := range []string{clean, windows, "\ufeff" + windows, utf16(unicode.LittleEndian, windows),
			utf16(unicode.BigEndian, clean)} {
			documents, err := parse("f", []byte(saved), document.Options{})
			if err != nil {
				t.Fatalf("%q: %v", saved, err)
			}
			b := documents[0].Get("b")
			if got, want := fmt.Sprint(documents, b.Position(), b.At(0).Position()), `[{"a":"é\n😀\n","b":[1]}] f:4 f:5`; got != want {
				t.Errorf("%q: got %s, want %s", saved, got, want)
			}
		}
	}
}

func TestAliasStandsWhereItIsWritten(t *testing.T) {
	documents, err := document.ParseYAML("f", []byte("a: &x\n  b: 1\nc: *x\n"), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	n := documents[0]
	if got := fmt.Sprint(n.Get("a").Line, n.Get("c").Line, n.Get("c", "b").Line); got != "1 3 2" {
		t.Errorf("got the lines %s", got)
	}
}

func nested(depth int, core string) string {
	return strings.Repeat("[", depth) + core + strings.Repeat("]", depth)
}

// bomb repeats seed ten times on each level.
func bomb(seed string, levels int) string {
	text := "- &a0 " + seed + "\n"
	for i := range levels {
		text += fmt.Sprintf("- &a%d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 10))
	}
	return text
}

func TestLimits(t *testing.T) {
	const deep, aliased = "nested deeper than the limit of 500", "aliases expand to more than the limit"
	for name, test := range map[string]struct {
		parse      parser
		text, want string
	}{
		"YAML at the limit":    {document.ParseYAML, nested(document.MaxDepth, "a"), ""},
		"JSON at the limit":    {document.ParseJSON, nested(document.MaxDepth, "1"), ""},
		"YAML too deep":        {document.ParseYAML, nested(document.MaxDepth+1, "a"), deep},
		"JSON too deep":        {document.ParseJSON, nested(document.MaxDepth+1, "1"), deep},
		"YAML far too deep":    {document.ParseYAML, nested(100_000, "a"), deep},
		"JSON far too deep":    {document.ParseJSON, nested(100_000, "1"), deep},
		"deep through aliases": {document.ParseYAML, "- &x " + nested(300, "a") + "\n- " + nested(300, "*x"), deep},
		"many aliases":         {document.ParseYAML, bomb("a", 5), ""},
		"too many aliases":     {document.ParseYAML, bomb("a", 30), aliased},
		"aliases of long text": {document.ParseYAML, bomb(strings.Repeat("a", 100_000), 4), aliased},
		"aliases as long keys": {document.ParseYAML, "- &k " + strings.Repeat("a", 100_000) + strings.Repeat("\n- *k : 1", 2000), aliased},
		"dense YAML":           {document.ParseYAML, strings.Repeat("- a\n", document.MaxValues+1), "limit of 750000 values"},
		"dense JSON":           {document.ParseJSON, "[" + strings.Repeat("0,", document.MaxValues) + "0]", "limit of 750000 values"},
		"long, but not dense":  {document.ParseYAML, strings.Repeat("a-b:c", document.MaxValues), ""},
		"aliases spread out":   {document.ParseYAML, strings.Repeat("---\n"+bomb("a", 5), 20), aliased},
	} {
		_, err := test.parse("f", []byte(test.text), document.Options{})
		if (err == nil) != (test.want == "") || err != nil && !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", name, err, test.want)
		}
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadAll(t *testing.T) {
	if data, err := document.ReadAll("f", io.LimitReader(endless{}, 3), 3); err != nil || !bytes.Equal(data, make([]byte, 3)) {
		t.Errorf("got %q, %v", data, err)
	}
	if _, err := document.ReadAll("f", endless{}, 1<<20); fmt.Sprint(err) != "f: larger than the limit of 1 MiB" {
		t.Errorf("got %v", err)
	}
}
