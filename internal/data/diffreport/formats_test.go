package diffreport

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
	"hull.dev/hull/internal/data/format"
)

// shapes draws data that each format can hold, as JSON. Its texts are words, so that CSV and XML keep their kind.
var shapes = map[format.Format]func(*rapid.T) string{
	format.JSON: tree, format.JSONC: tree, format.YAML: tree, format.TOML: tree,
	format.JSONL: rows, format.CSV: rows, format.TSV: rows,
	format.XML: func(t *rapid.T) string {
		return `{"row":` + strings.NewReplacer(`"name"`, `"@name"`, `"v"`, `"$text"`).Replace(rows(t)) + `}`
	},
}

func rows(t *rapid.T) string {
	var items []string
	for range rapid.IntRange(1, 4).Draw(t, "rows") {
		items = append(items, fmt.Sprintf(`{"name":%q,"v":%q}`, oneOf(t, "a", "b", "c", "d"), oneOf(t, "x", "X", "x,y", `7" x`, "é")))
	}
	return "[" + strings.Join(items, ",") + "]"
}

func tree(t *rapid.T) string {
	return fmt.Sprintf(`{"n":%s,"rows":%s}`, oneOf(t, "1", `"1"`, "1.5", "true", `"true"`, `""`, "[]", "{}", "[1,2]", "[2,1]"),
		oneOf(t, rows(t), "[]"))
}

func TestEveryFormat(t *testing.T) {
	for _, f := range format.All {
		t.Run(string(f), func(t *testing.T) {
			documenttest.Check(t, func(t *rapid.T) {
				must := func(err error) {
					if err != nil {
						t.Fatal(err)
					}
				}
				read := func(data string) *format.File {
					n, err := document.FromJSON([]byte(data))
					must(err)
					text, err := (&format.File{Format: f, Documents: documents{n}}).Bytes()
					must(err)
					file, err := format.Parse("f", f, text, nil)
					must(err)
					return file
				}
				reader := compare.Reader{Warn: func(error) {}}
				old, new, third := shapes[f](t), shapes[f](t), shapes[f](t)
				sections := reader.Files(read(old), read(new))
				if changes := compare.Summarize(sections...).Total(); (changes == 0) != (old == new) {
					t.Fatalf("%d changes from %s to %s", changes, old, new)
				}

				report := AsJSON(compare.Report{Sections: sections})
				patched := read(old)
				format.Align(patched)
				var err error
				patched.Documents, err = compare.Patch(patched.Documents, report)
				if must(err); compare.Summarize(reader.Files(patched, read(new))...).Total() > 0 {
					t.Fatalf("patching %s gave %s, not %s", old, patched.Documents, new)
				}

				// On another file, a patch removes or changes only what the report names, or refuses.
				other := read(third)
				if _, err := compare.Patch(other.Documents, report); err == nil {
					for _, change := range sections[0].Changes {
						if change.Old != nil && !change.Order && !holds(other.Documents[0], change.Old) {
							t.Fatalf("%s has no %s, and was patched at %s", third, change.Old, change.Path)
						}
					}
				}
			})
		})
	}
}

// holds reports whether each scalar of a value is somewhere in a document.
func holds(root, value *document.Node) bool {
	texts := map[string]bool{"": true}
	for n := range root.All() {
		texts[n.Text] = true
	}
	return !slices.ContainsFunc(slices.Collect(value.All()), func(n *document.Node) bool { return !texts[n.Text] })
}
