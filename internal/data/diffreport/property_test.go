package diffreport

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
)

type documents = []*document.Node

func parse(t rapid.TB, yaml string) documents {
	parsed, err := document.ParseYAML("test.yaml", []byte(yaml), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func report(old, new documents, options compare.Options, form Form) (string, error) {
	var out bytes.Buffer
	err := Write(&out, compare.Report{Sections: compare.Documents(old, new, options)}, Style{Form: form, Unchanged: options.Unchanged})
	return out.String(), err
}

// list draws some of the names, in any order, and makes a YAML list of them.
func list(t *rapid.T, names string, item func(name string) string) string {
	items := rapid.Permutation(strings.Fields(names)).Draw(t, "names")
	items = items[rapid.IntRange(0, len(items)).Draw(t, "dropped"):]
	for i, name := range items {
		items[i] = item(name)
	}
	return "[" + strings.Join(items, ", ") + "]"
}

func oneOf(t *rapid.T, texts ...string) string { return rapid.SampledFrom(texts).Draw(t, "text") }

// pod has keyed, order-sensitive and unkeyed lists, from so few parts that two draws are related.
func pod(t *rapid.T, metadata string) string {
	variable := func(name string) string {
		return "{name: " + name + oneOf(t, "", ", value: x", ", value: $(A)", ", value: $$(B)", ", value: $(D)") + "}"
	}
	container := func(name string) string {
		return "{name: " + name + ", env: " + list(t, "A B C D", variable) +
			", args: " + list(t, "a a b c", func(arg string) string { return oneOf(t, arg, "["+arg+"]", "{k: "+arg+"}") }) +
			", ports: " + list(t, "53 53 80", func(port string) string { return "{port: " + port + oneOf(t, "", ", protocol: UDP") + "}" }) + "}"
	}
	return "{apiVersion: " + oneOf(t, "v1", "v2") + ", kind: Pod, metadata: {" + metadata + "}, spec: {containers: " +
		list(t, "a b", container) + ", initContainers: " + list(t, "a b c", container) + "}}"
}

// stream is several documents, or a List of them.
func stream(t *rapid.T) documents {
	items := parse(t, list(t, "a a b plain plain", func(name string) string {
		switch name {
		case "plain":
			return oneOf(t, "{k: 1}", "{k: 2, l: 1}", "[1]")
		case "b":
			name += oneOf(t, "", ", namespace: x", ", namespace: z")
		}
		return pod(t, "name: "+name)
	}))[0]
	if rapid.Bool().Draw(t, "as a List") {
		return documents{parse(t, "{apiVersion: v1, kind: List}")[0].With("items", items)}
	}
	return items.Items
}

func plainTree(t *rapid.T, depth int) string {
	switch kind := rapid.IntRange(0, 4).Draw(t, "kind"); {
	case depth == 0 || kind == 4:
		return oneOf(t, "1", "2", "x", "null", "{}")
	case kind < 2:
		return list(t, "1 2 3 4", func(string) string { return plainTree(t, depth-1) })
	}
	fields := list(t, "name b c/~", func(key string) string { return key + ": " + plainTree(t, depth-1) })
	return "{" + fields[1:len(fields)-1] + "}"
}

type side struct {
	draw func(*rapid.T) documents
	// plain keys can be read from a printed path.
	plain, several bool
}

var sides = map[string]side{
	"any trees":   {draw: func(t *rapid.T) documents { return documents{documenttest.Tree(3).Draw(t, "tree")} }},
	"plain trees": {plain: true, draw: func(t *rapid.T) documents { return parse(t, "{root: "+plainTree(t, 3)+"}") }},
	"pods":        {plain: true, draw: func(t *rapid.T) documents { return parse(t, pod(t, "name: a")) }},
	"streams":     {plain: true, several: true, draw: stream},
}

func forPairs(t *testing.T, applies func(side) bool, property func(t *rapid.T, old, new documents, options compare.Options)) {
	for name, s := range sides {
		if applies(s) {
			t.Run(name, func(t *testing.T) {
				documenttest.Check(t, func(t *rapid.T) {
					options := compare.Options{Key: strings.Fields(oneOf(t, "", "name")), Unchanged: rapid.Bool().Draw(t, "unchanged")}
					property(t, s.draw(t), s.draw(t), options)
				})
			})
		}
	}
}

func wantNoChanges(t rapid.TB, got, want documents, options compare.Options) {
	if compare.Summarize(compare.Documents(got, want, options)...).Total() > 0 {
		text, _ := report(got, want, compare.Options{Key: options.Key}, Text)
		t.Fatalf("got %s\nwant %s\n%s", got, want, text)
	}
}

// patched applies the JSON report, less one member of each change.
func patched(t rapid.TB, old, new documents, options compare.Options, without string) documents {
	text, _ := report(old, new, options, JSON)
	parsed, err := document.FromJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	changes := slices.Clone(parsed.Get("changes").Items)
	for i, change := range changes {
		changes[i] = change.With(without, nil)
	}
	got, err := compare.Patch(old, parsed.With("changes", document.NewList(changes...)))
	if err != nil {
		t.Fatal(err, text)
	}
	return got
}

// patchedByLibrary applies the RFC 6902 report. The library wants a map or a list at the root.
func patchedByLibrary(t rapid.TB, old, new documents, options compare.Options) documents {
	text, err := report(old, new, options, Patch)
	if err != nil {
		t.Fatal(err)
	}
	operations, err := jsonpatch.DecodePatch([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	result, err := operations.ApplyWithOptions(old[0].JSON(), &jsonpatch.ApplyOptions{})
	if err != nil {
		t.Fatal(err, text)
	}
	got, err := document.FromJSON(result)
	if err != nil {
		t.Fatal(err)
	}
	return documents{got}
}

func TestDocumentsEqualThemselvesInAnyKeyOrder(t *testing.T) {
	var shuffled func(t *rapid.T, n *document.Node) string
	shuffled = func(t *rapid.T, n *document.Node) string {
		var parts []string
		for _, item := range n.Items {
			parts = append(parts, shuffled(t, item))
		}
		for _, f := range n.Fields {
			parts = append(parts, document.NewString(f.Key).String()+":"+shuffled(t, f.Value))
		}
		switch n.Kind {
		case document.List:
			return "[" + strings.Join(parts, ",") + "]"
		case document.Map:
			return "{" + strings.Join(rapid.Permutation(parts).Draw(t, "keys"), ",") + "}"
		}
		return n.String()
	}
	forPairs(t, func(side) bool { return true }, func(t *rapid.T, old, _ documents, options compare.Options) {
		wantNoChanges(t, old, parse(t, shuffled(t, document.NewList(old...)))[0].Items, options)
	})
}

func TestPatchingWithTheReportGivesNew(t *testing.T) {
	forPairs(t, func(side) bool { return true }, func(t *rapid.T, old, new documents, options compare.Options) {
		wantNoChanges(t, patched(t, old, new, options, ""), new, options)
	})
}

func TestPatchingByPathAloneGivesNew(t *testing.T) {
	forPairs(t, func(s side) bool { return s.plain }, func(t *rapid.T, old, new documents, options compare.Options) {
		wantNoChanges(t, patched(t, old, new, options, "segments"), new, options)
	})
}

func TestAnotherLibraryAppliesThePatch(t *testing.T) {
	forPairs(t, func(s side) bool { return s.plain && !s.several }, func(t *rapid.T, old, new documents, options compare.Options) {
		wantNoChanges(t, patchedByLibrary(t, old, new, options), new, options)
	})
}

// Both new lists add C at index 1, and only in one of them can it see B.
func TestAddedVariableKeepsItsSideOfAQuietMove(t *testing.T) {
	const a, b, c = "{name: A}", "{name: B}", "{name: C, value: $(B)}"
	old, options := parse(t, "env: ["+a+","+b+"]"), compare.Options{Key: compare.Fields{"name"}}
	for _, order := range [][]string{{a, c, b}, {b, c, a}} {
		new := parse(t, "env: ["+strings.Join(order, ",")+"]")
		wantNoChanges(t, patched(t, old, new, options, ""), new, options)
		wantNoChanges(t, patchedByLibrary(t, old, new, options), new, options)
	}
}

func TestNoReportHoldsASecretsValue(t *testing.T) {
	secret := func(t *rapid.T, kind string) string {
		value := func() string { return oneOf(t, "hunter1", "hunter2", `"a\nhunter3\n"`, "{k: hunter4}") }
		data := func() string {
			return oneOf(t, "{}", "null", value(), "{a: "+value()+"}", "{a: "+value()+", b: "+value()+"}")
		}
		return "{" + kind + "data: " + data() + ", stringData: " + data() + ", metadata: {name: " + oneOf(t, "a", "b") +
			oneOf(t, "", ", annotations: {kubectl.kubernetes.io/last-applied-configuration: "+value()+"}") + "}}"
	}
	draw := func(t *rapid.T) documents {
		one := func(string) string { return secret(t, "apiVersion: v1, kind: Secret, ") }
		return parse(t, oneOf(t, one(""), "", "[1]", one("")+"\n---\n"+one(""), "{apiVersion: v1, kind: ConfigMap, data: {a: b}}",
			"{apiVersion: v1, kind: List, items: "+list(t, "1 2", one)+"}",
			"{apiVersion: v1, kind: SecretList, items: ["+secret(t, "")+"]}"))
	}
	documenttest.Check(t, func(t *rapid.T) {
		old, new := draw(t), draw(t)
		for _, options := range []compare.Options{{}, {Unchanged: true}, {WholeLists: true}, {ByPosition: true, Ignore: []string{"*.kind"}}} {
			for _, form := range Forms {
				if text, _ := report(old, new, options, form); strings.Contains(text, "hunter") {
					t.Fatalf("%s with %+v:\n%s", form, options, text)
				}
			}
		}
	})
}
