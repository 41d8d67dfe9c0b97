package diff

import (
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
)

func parse(t *testing.T, text string) *document.Node {
	t.Helper()
	documents, err := document.ParseYAML("test.yaml", []byte(text), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(documents) == 0 {
		return nil
	}
	return documents[0]
}

// byName matches ports by number and protocol, and other items by name, where that fits.
func byName(path Path, old, new []*document.Node) []Pair {
	key := Key{{Key: "name"}}
	if path.Last().Key == "ports" {
		key = Key{{Key: "port"}, {Key: "protocol", Value: document.NewString("TCP")}}
	}
	if pairs, fits := ByKey(old, new, key); fits {
		return pairs
	}
	return ByContent(old, new)
}

func spell(changes ...Change) string {
	lines := make([]string, len(changes))
	for i, c := range changes {
		switch {
		case c.Order:
			lines[i] = fmt.Sprintf("~%s order %s %s", c.Path, c.Old, c.New)
		case c.Type == Modified:
			lines[i] = fmt.Sprintf("~%s %s %s", c.Path, c.Old, c.New)
		case c.Type == Added:
			lines[i] = fmt.Sprintf("+%s %s", c.Path, c.New)
		case c.Type == Removed:
			lines[i] = fmt.Sprintf("-%s %s", c.Path, c.Old)
		default:
			lines[i] = fmt.Sprintf("=%s", c.Path)
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "; "), `"`, "'")
}

func TestCompare(t *testing.T) {
	for _, c := range []struct{ name, old, new, want string }{
		{"old keys, then new", `{b: 1, z: 1}`, `{a: {x: 1}, b: 2}`, `~b 1 2; -z 1; +a {'x':1}`},
		{"root", `1`, `"1"`, `~$ 1 '1'`},
		{"numbers by value", `[1, 9007199254740993]`, `[1.0, 9007199254740992]`, `~$[1] 9007199254740993 9007199254740992`},
		{"kinds of nothing", `{a: null, b: {}, c: null}`, `{a: "", b: []}`, `~a null ''; ~b {} []; -c null`},
		{"keys print plainly", `{"a.b/c": {"x\ny": 1}}`, `{"a.b/c": {}}`, `-a.b/c.x\ny 1`},
		{"equal lengths", `[a, b]`, `[b, a]`, `~$[0] 'a' 'b'; ~$[1] 'b' 'a'`},
		{"lined up", `[a, b, c]`, `[x, a, b, y, z]`, `+$[0] 'x'; ~$[2] 'c' 'y'; +$[4] 'z'`},
		{"removal has its old index", `[a, b, c, d]`, `[b, d]`, `-$[0] 'a'; -$[2] 'c'`},
		{
			"keyed", `[{name: z, v: 1}, {name: a}]`, `[{name: z, v: 2}, {name: m}]`,
			`+$[name=m] {'name':'m'}; ~$[name=z].v 1 2; -$[name=a] {'name':'a'}`,
		},
		{"keyed and moved", `[{name: a}, {name: b}]`, `[{name: b}, {name: a}]`, ``},
		{"repeated key", `[{name: a, v: 1}, {name: a}]`, `[{name: a}]`, `-$[0] {'name':'a','v':1}`},
		{"key is no scalar", `[{name: [a]}]`, `[{name: [b]}]`, `~$[0].name[0] 'a' 'b'`},
		{"default in a key", `ports: [{port: 53}, {port: 53, protocol: UDP}]`,
			`ports: [{port: 53, protocol: UDP, v: 1}, {port: 53, protocol: TCP}]`,
			`+ports[port=53,protocol=TCP].protocol 'TCP'; +ports[port=53,protocol=UDP].v 1`},
		{"initContainers moved", `initContainers: [{name: a}, {name: b}]`, `initContainers: [{name: b}, {name: c}, {name: a}]`,
			`~initContainers order ['a','b'] ['b','c','a']; +initContainers[name=c] {'name':'c'}`},
		{
			"initContainers shifted", `initContainers: [{name: a}, {name: b}]`, `initContainers: [{name: b}]`,
			`-initContainers[name=a] {'name':'a'}`,
		},
		{"mutating webhooks", `{kind: MutatingWebhookConfiguration, webhooks: [{name: a}, {name: b}]}`,
			`{kind: MutatingWebhookConfiguration, webhooks: [{name: b}, {name: a}]}`, `~webhooks order ['a','b'] ['b','a']`},
		{"other webhooks", `webhooks: [{name: a}, {name: b}]`, `webhooks: [{name: b}, {name: a}]`, ``},
	} {
		if got := spell(Compare(parse(t, c.old), parse(t, c.new), Options{Match: byName})...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func TestEnvOrderCountsOnlyWithAReference(t *testing.T) {
	for value, want := range map[string]bool{"x$(A)": true, "$$$(A)": true, "$(C)$(A)": true, "$$(A)": false, "$(C)": false,
		"$(A": false, "$A$": false} {
		a, b := `{name: A}`, `{name: B, value: "`+value+`"}`
		changes := Compare(parse(t, "env: ["+a+","+b+"]"), parse(t, "env: ["+b+","+a+"]"), Options{Match: byName})
		if got := len(changes) > 0; got != want {
			t.Errorf("%s: got %s", value, spell(changes...))
		}
	}
}

func TestUnchangedScalarsStandInPlace(t *testing.T) {
	got := spell(Compare(parse(t, `{a: [1], b: 1, c: {}, d: x}`), parse(t, `{a: [1], b: 2, c: {}, d: x}`), Options{Unchanged: true})...)
	if want := "=a[0]; ~b 1 2; =d"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
