package document_test

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	kubeyaml "k8s.io/apimachinery/pkg/util/yaml"
	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
)

// asKubectlApplies is the loop of StreamVisitor in k8s.io/cli-runtime.
func asKubectlApplies(text string) (documents []*document.Node, err error) {
	decoder := kubeyaml.NewYAMLOrJSONDecoder(strings.NewReader(text), 4096)
	for {
		var raw runtime.RawExtension
		if err := decoder.Decode(&raw); errors.Is(err, io.EOF) {
			return documents, nil
		} else if err != nil {
			return nil, err
		}
		switch n, _ := document.FromJSON(raw.Raw); {
		case n.Is(document.Map):
			documents = append(documents, n)
		case n != nil && !n.Is(document.Null):
			return nil, errors.New("no object")
		}
	}
}

// manifestFile generates files from the pieces on which readers of YAML disagree.
func manifestFile(t *rapid.T) string {
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "piece") }
	entry := func() string {
		// No two of the keys become one text unless they are one value: there kubectl chooses by chance.
		key := pick("a", "b", "on", "Yes", "n", "OFF", `"on"`, "010", "0x1F", "1_000", "1.50", "1e2", "2001-02-03", "12:30", "=", `"<<"`, "!!str no")
		value := pick("x", "y", "Off", "0644", "0o17", "08", "1_0", "1.10", "1e3", "-.5", "+1", "0b11", "12:30", "2001-02-03 04:05:06", "~", "",
			"'on'", "!Ref 12", "!!str 1", "!!float 2", "!!binary aGk=", "*m", "[no, {y: n}]", "a\n  b", "é # note",
			"|\n  text", "|+\n  text\n", ">\n  one\n  two", "|-\n  text", "|\n  ---\n  text\n  ", ">+\n  text\n\n# note")
		return pick(key+": "+value, key+": "+value, "<<: *m", "<<: [{a: first}, *m]", "<<: {b: inline, y: inline}")
	}
	isJSON := rapid.Bool().Draw(t, "stream of JSON")
	text := pick("", "\n", "  \n")
	if !isJSON {
		text = pick("", "\n", "---\n", "# note\n---\n", "--- # note\n")
	}
	for i := range rapid.IntRange(1, 4).Draw(t, "documents") {
		object := pick(`{"on": 1.50, "<<": {"a": 1}}`, "{\n  \"a\": \"first\",\n  \"a\": \"\\u00e9\"\n}", `{}`)
		if isJSON {
			text += pick(object, "{\n\t\"a\": \"\\ud83d\\ude00\\/\"}") + pick("", " ", "\n", "\n\n")
			continue
		}
		if i > 0 {
			text += pick("\n---\n", "\n--- \n", "\n---\t# note\n", "\n---#note\n", "\n...\n---\n", "\n\n---\n---\n", "\n---\n\ufeff")
		}
		block := "m: &m {a: merged, b: merged, on: merged}"
		for range rapid.IntRange(1, 5).Draw(t, "entries") {
			block += "\n" + entry()
		}
		text += pick(block, block, block, object, "{a: yes}", "# nothing", "null")
	}
	return strings.ReplaceAll(text+pick("", "\n", "\n\n"), "\n", pick("\n", "\r\n"))
}

func TestManifestsAreKubectls(t *testing.T) {
	generated, compared := 0, 0
	documenttest.Check(t, func(t *rapid.T) {
		for _, text := range rapid.SliceOfN(rapid.Custom(manifestFile), 20, 20).Draw(t, "files") {
			generated++
			theirs, err := asKubectlApplies(text)
			// After a separator that is the first line of a part, kubectl takes a byte order mark into the next key.
			if err != nil || strings.Contains(fmt.Sprint(theirs), "\ufeff") {
				continue
			}
			compared++
			ours, err := document.ParseManifests("f", []byte(text), document.Options{Duplicate: func(error) {}})
			if got, want := document.NewList(ours...), document.NewList(theirs...); err != nil || !document.Equal(got, want) {
				t.Fatalf("%q: got %s, %v, but kubectl reads %s", text, got, err, want)
			}
		}
	})
	if compared < generated*3/4 {
		t.Errorf("kubectl took only %d of %d files", compared, generated)
	}
}

func TestManifestErrors(t *testing.T) {
	lenient := func(file string, data []byte, _ document.Options) ([]*document.Node, error) {
		return document.ParseManifests(file, data, document.Options{Duplicate: func(error) {}})
	}
	for text, want := range map[string]string{
		"kind: A\nmetadata: {}\nkind: B\nmetadata: {}": "f:3: kind and metadata are repeated",
		"{}\n{}\n{\"a\":":                      "f:3: invalid JSON: the file ends in the middle",
		"{\n}\n---\na: [":                      "f:4: invalid YAML",
		"{a: 1}\n{b: 2}\n":                     "f:2: invalid YAML",
		"a: 1\n...\nb: 2\n":                    "f:3: invalid YAML",
		"a:\n\u00a0\u00a0b: 1\n":               "f:2: the line is indented with a no-break space",
		"{}\n---\n" + bomb("x", 30):            "aliases expand to more than the limit",
		"{}\n{\"a\":" + nested(600, "1") + "}": "f:2: nested deeper",
	} {
		if got := read(lenient, text, document.Manifest); !strings.Contains(got, want) {
			t.Errorf("%.60q: got %.200s, want %s", text, got, want)
		}
	}
}

func TestMergedKeyIsNoRepeat(t *testing.T) {
	documents, err := document.ParseManifests("f", []byte("a: own\n<<: {a: merged, b: merged}\nb: own"), document.Options{})
	if got := fmt.Sprint(documents, err); got != `[{"a":"merged","b":"own"}] <nil>` {
		t.Error(got)
	}
}

func TestIsBlank(t *testing.T) {
	for text, want := range map[string]bool{
		"": true, " \t\r\n": true, "\ufeff": true, "\ufeff\n\ufeff\u00a0": true, "\xff\xfe": true, "\xfe\xff\x00\r\x00\n": true,
		"#": false, "\xff\xfe#\x00": false, "\xff": false,
	} {
		if got := document.IsBlank([]byte(text)); got != want {
			t.Errorf("%q: got %v", text, got)
		}
	}
}
