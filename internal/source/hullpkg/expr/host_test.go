package expr

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
)

// testHost is a render with just enough in it, which notes what it is told.
type testHost struct {
	files, env map[string]string
	generated  map[string]*document.Node
	reads      []string
	spent      int
	budget     int
}

var errOverBudget = errors.New("over budget")

func (h *testHost) Include(name string, scope *Scope) (string, error) {
	text, found := map[string]string{"shop.title": "Shop\n", "item": "${$item}", "endless": "${include 'endless'}"}[name]
	if !found {
		return "", errors.New("no such partial")
	}
	return h.Tpl(text, scope)
}

func (h *testHost) Tpl(text string, scope *Scope) (string, error) {
	source, found := strings.CutPrefix(text, "${")
	if !found {
		return text, nil
	}
	result, err := evaluate(source[:End(source)], scope)
	if err != nil {
		return "", err
	}
	return Text(result)
}

func (h *testHost) Lookup(apiVersion, kind, namespace, name string) (*document.Node, error) {
	if name == "absent" {
		return nil, nil
	}
	return document.FromNative(map[string][]string{"asked": {apiVersion, kind, namespace, name}})
}

func (h *testHost) File(path string) ([]byte, bool, error) {
	text, found := h.files[path]
	return []byte(text), found, nil
}

func (h *testHost) FileNames() ([]string, error) { return slices.Sorted(maps.Keys(h.files)), nil }

func (h *testHost) Getenv(name string) (string, error) {
	if h.env == nil {
		return "", errors.New("not opted in")
	}
	return h.env[name], nil
}

func (h *testHost) Generate(call string, draw func() (*document.Node, error)) (*document.Node, error) {
	var err error
	if h.generated[call] == nil {
		h.generated[call], err = draw()
	}
	return h.generated[call], err
}

func (h *testHost) Read(path string, value *document.Node) {
	if value == nil {
		path += "?"
	}
	h.reads = append(h.reads, path)
}

func (h *testHost) Spend(units int) error {
	if h.spent += units; h.budget > 0 && h.spent > h.budget {
		return errOverBudget
	}
	return nil
}

const testValues = `
name: Corner Shop
tag: 1.10
count: 3
hex: 0x1E
huge: 1e999999999
endless: .inf
nothing: null
secret: hunter2
größe: 5
ports: [443, 80, 80]
labels: {app: till, tier: front, a.b/c: dotted, "0": zero}
users: [{name: ada, uid: 7}, {name: bo}]
`

func parseYAML(t testing.TB, text string) *document.Node {
	t.Helper()
	documents, err := document.ParseYAML("values.yaml", []byte(text), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return documents[0]
}

func newTestScope(t testing.TB, values string) (*Scope, *testHost) {
	host := &testHost{
		generated: map[string]*document.Node{},
		files:     map[string]string{"files/hosts.txt": "a\nb\n"},
	}
	return NewScope(Roots{
		Values:       parseYAML(t, values),
		Release:      parseYAML(t, "name: shop"),
		Package:      parseYAML(t, "version: 0.3.0"),
		Capabilities: parseYAML(t, "apiVersions: [apps/v1]"),
	}, host), host
}

func evaluate(source string, scope *Scope) (*document.Node, error) {
	e, err := Parse(source)
	if err != nil {
		return nil, err
	}
	return e.Eval(scope, true)
}

// checkTable runs lines of the form "expression => JSON", "expression => omitted"
// and "expression => error: part of the message".
func checkTable(t *testing.T, scope *Scope, table string) {
	t.Helper()
	for line := range strings.Lines(strings.TrimSpace(table)) {
		source, want, found := strings.Cut(strings.TrimSpace(line), " => ")
		if !found {
			t.Fatalf("bad line %q", line)
		}
		result, err := evaluate(source, scope)
		got := "omitted"
		if err != nil {
			got = "error: " + err.Error()
		} else if result != nil {
			got = result.String()
		}
		part, fails := strings.CutPrefix(want, "error: ")
		if got != want && (!fails || err == nil || !strings.Contains(got, part)) {
			t.Errorf("%s\n got %.300s\nwant %s", source, got, want)
		}
	}
}

func checkWithValues(t *testing.T, table string) {
	t.Helper()
	scope, _ := newTestScope(t, testValues)
	checkTable(t, scope, table)
}
