package compare

import (
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
)

func TestPatch(t *testing.T) {
	const missing = ": there is no such place in the file"
	for _, c := range []struct{ name, file, changes, want string }{
		{"longest key", `{a: {b: 1}, a.b: 1}`, `{type: modified, path: a.b, new: 2}`, `[{"a":{"b":1},"a.b":2}]`},
		{
			"indexes of the unpatched file", `[a, b, c]`,
			`{type: removed, path: "$[0]"}, {type: modified, path: "$[2]", new: x}, {type: added, path: "$[0]", new: z}`,
			`[["z","b","x"]]`,
		},
		{
			"elements that become lists", `{a: {b: {}}}`,
			`{type: added, path: "a[0].b[1]", new: 1}, {type: added, path: "a[1]", new: 2}`, `[{"a":[{"b":[{},1]},2]}]`,
		},
		{
			"keys that JSON respells", `env: [{name: 0x1F}, {name: .inf}]`,
			`{type: modified, path: env, order: true, old: [31, ".inf"], new: [".inf", 31]}`,
			`[{"env":[{"name":".inf"},{"name":31}]}]`,
		},
		{"no such key", `{a: 1}`, `{type: removed, path: b}`, "b" + missing},
		{"no such item", `a: [{name: x}]`, `{type: removed, path: "a[name=z]"}`, "a[name=z]" + missing},
		{"another order", `a: [{name: x}]`, `{type: modified, path: a, order: true, old: [z, x], new: [x, z]}`, "a: " + errOtherValue.Error()},
		{"another move", `a: []`, `{type: added, path: "a[name=z]", moved: {old: [x], new: [x]}}`, "a[name=z]" + missing},
		{"masked", `{a: 1}`, `{type: modified, path: a, masked: true}`, "f:1: a is masked; make the report with --show-secrets"},
		{"no document", "a: 1\n---\na: 1", `{type: removed, path: a}`, "a: the change names no document, and there are several"},
	} {
		documents, err := document.ParseYAML("f", []byte("changes: ["+c.changes+"]\n---\n"+c.file), document.Options{})
		if err != nil {
			t.Fatal(err)
		}
		patched, err := Patch(documents[1:], documents[0])
		got := document.NewList(patched...).String()
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestItemAnswersToItsPlaceInTheOnlyList(t *testing.T) {
	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: 1}"
	documents, err := document.ParseYAML("f", []byte(pod+"\n---\n{apiVersion: v1, kind: List, items: [{}, "+strings.Replace(pod,
		"spec: 1", "spec: 2", 1)+"]}"), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if sections := Documents(documents[:1], documents[1:], Options{FailOn: []string{"items[1].spec"}}); !sections[0].MatchesFailOn {
		t.Errorf("items[1].spec misses %v", sections[0].Changes)
	}
}
