package render

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/hullpkg/pack"
	"hull.dev/hull/internal/values"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.nofailfile", "true")
	os.Exit(m.Run())
}

type files map[string]string

func (f files) load(t testing.TB) *pack.Package {
	t.Helper()
	fsys := fstest.MapFS{"hull.yaml": {Data: []byte("{apiVersion: hull/v1, name: web, version: 1.0.0}")}}
	for name, text := range f {
		fsys[name] = &fstest.MapFile{Data: []byte(text)}
	}
	p, err := pack.Load(fetch.Location{FS: fsys, Dir: ".", Name: "."})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func (f files) render(t testing.TB, in Input) (*Output, error) {
	t.Helper()
	return Render(t.Context(), f.load(t), in)
}

func (f files) mustRender(t testing.TB, in Input) *Output {
	t.Helper()
	out, err := f.render(t, in)
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func parseYAML(t testing.TB, text string) []*document.Node {
	t.Helper()
	documents, err := document.ParseYAML("test", []byte(text), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return documents
}

func named(kind, name string) string {
	return "apiVersion: v1\nkind: " + kind + "\nmetadata: {name: " + name + "}\n"
}

// widget has a template whose fourth line starts with "x:".
func widget(x string) files {
	return files{
		"templates/t.yaml": named("Widget", "w") + "x:" + x,
		"values.yaml": `{s: web, n: 1.10, yes: true, no: false, list: [a, b], map: {k: 1, j: 2}, empty: [], name: labels,
		  text: "# ${values.s}\nport = ${values.n}\n", yaml: "$each: ${values.list}\n$yield: {id: ${$item}}"}`,
		"templates/_p.yaml": `
labels: {app: ${values.s}, tier: back}
args: [p, q]
item: <${$item}>
never: {$if: false, a: 1}
ping: {$include: pong}
pong: {$include: ping}
self: ${include 'self'}`,
		"files/a.conf": "A",
	}
}

func TestTemplates(t *testing.T) {
	for _, tc := range [][2]string{
		// Scalars.
		{` ["${values.list}", ' ${values.n} ', "v${values.n}", "${values.none}!", ${values.none}]`, `[["a","b"]," 1.10 ","v1.10","!",null]`},
		{" |\n  ${values.n}\n", `"1.10\n"`},
		{` [0644, yes, "yes", 1e3]`, `[420,true,"yes",1e3]`},
		{` "a ${"b\"}" | upper} \\${'c: #}'}"`, `"a B\"} \\c: #}"`},
		{` [$${A}, {b: $${B:-${values.s}}}, "$$ $${"]`, `["${A}",{"b":"${B:-web}"},"$$ ${"]`},
		{" [a${values.none | omitempty}, b]", `["b"]`},
		// Comments.
		{" a # it's ${open\ny: '}'", `"a"`},
		{" [a, # ${nope 1}\n  b#${values.s}]", `["a","b#web"]`},
		{" | # ${open\n  # ${values.s}\n\n  it's\n# ${open", `"# web\n\nit's\n"`},
		{"\n- a: |2\n     # ${values.s}\n  # ${open\n  b: >-\n   c\n   # ${values.s}", `[{"a":" # web\n","b":"c # web"}]`},
		{" it's\n  'still # ${open", `"it's 'still"`},
		{" 'it''s\n  # ${values.s}'", `"it's # web"`},
		// Keys.
		{" {${values.n}: a, $$if: b, $ref: c, $setElementOrder/x: d, $${k}: e, ${'$if'}x: f}",
			`{"$if":"b","$ifx":"f","$ref":"c","$setElementOrder/x":"d","${k}":"e","1.10":"a"}`},
		{" {${values.none | omitempty}: a}", `{}`},
		// $if and $switch.
		{" {$if: no, a: 1, $else: {b: 2}}", `{"b":2}`},
		{" {$if: ${values.yes}, $then: 1, $else: ${fail 'no'}}", `1`},
		{" {$if: ${values.no}, $then: {a: 1}, b: 2}", `{"b":2}`},
		{" {$if: true, $then: {a: 1, b: 1}, b: 2}", `{"a":1,"b":2}`},
		{" [{$if: false, $include: absent, a: 1}, {$if: off, $each: 1, $yield: 1}]", `[]`},
		{" {$switch: ${values.yes}, $cases: {true: {a: 1}, false: ${fail 'no'}}, b: 2}", `{"a":1,"b":2}`},
		{" {$switch: web, $cases: {${values.s}: hit}}", `"hit"`},
		{" {$switch: k, $cases: ${values.map}}", `1`},
		// $each.
		{" {$each: ${values.map}, $as: e, $yield: ${$index}${e.key}${$key}${$value}}", `["0jj2","1kk1"]`},
		{" {$each: [1, 2], $as: n, $yield: [[${n}]]}", `[[1],[2]]`},
		{" {$each: [a, null], $yield: ${$item}}", `["a",null]`},
		{" {$each: ${values.list}, $yield: {$if: ${$item != 'a'}, ${$item}: 1}}", `{"b":1}`},
		{" {$each: ${values.empty}, $yield: {${$item}: 1}}", `{}`},
		{" {$each: ${values.none}, $yield: {${$item}: 1}, a: 1}", `{"a":1}`},
		{" {$each: ${values.list}, $yield: {${$item}: 1}, a: 2}", `{"a":2,"b":1}`},
		{" {$each: [a], $yield: [{${$item}: 1}]}", `[{"a":1}]`},
		{" {$each: [a], $yield: {${$item}: 1, b: 2}}", `[{"a":1,"b":2}]`},
		{" [0, {$if: true, $each: [1], $yield: 1}, {$include: args}, ${values.list}, {$if: true, $then: [2]}]", `[0,1,"p","q",["a","b"],[2]]`},
		// Partials, tpl and files.
		{" {$include: ${values.name}, tier: ${values.none | omitempty}}", `{"app":"web","tier":"back"}`},
		{" {$each: [a], $yield: {$include: item}}", `["<a>"]`},
		{" [{$include: never}, ${include 'never'}, ${include 'labels'}]", `["","app: web\ntier: back"]`},
		{" ${tpl values.text}", `"# web\nport = 1.10"`},
		{" [${tpl values.yaml}, ${tpl '${values.list}'}, ${tpl ''}]", `["- id: a\n- id: b","- a\n- b",""]`},
		{" [${Files.Get 'files/a.conf'}, ${Files.Get 'absent'}, ${Files.Glob '**'}]", `["A","",{"files/a.conf":"A"}]`},
		{"\n  a: &a {k: ${values.s}}\n  b: {<<: *a}", `{"a":{"k":"web"},"b":{"k":"web"}}`},
	} {
		out, err := widget(tc[0]).render(t, Input{})
		if err != nil {
			t.Errorf("x:%s\n%v", tc[0], err)
		} else if got := out.Objects[0].Get("x").String(); got != tc[1] {
			t.Errorf("x:%s\ngot  %s\nwant %s", tc[0], got, tc[1])
		}
	}
}

func TestErrors(t *testing.T) {
	for _, tc := range [][2]string{
		{" ${values.s", "t.yaml:4: this ${ is not closed"},
		{" {$if: false, $then: ${shout 1}}", "t.yaml:4: ${shout 1}: unknown function"},
		{" {$if: false, $then: {$eech: 1}}", "t.yaml:4: unknown directive $eech"},
		{" |\n  a\n  ${values.map}", "t.yaml:6: ${values.map}: a map cannot"},
		{" ${values.s\n  | upper\n}\ny: ${fail 'late'}", "t.yaml:7: ${fail 'late'}"},
		{" ${values.s\n}\ny: 1\ny: 2", `t.yaml:7: the key "y" is repeated from line 6`},
		{" {${values.s}: 1, web: 2}", `t.yaml:4: duplicate key "web"`},
		{" {$each: [a, a], $yield: {${$item}: 1}}", `duplicate key "a"`},
		{" {${values.list}: 1}", "a list cannot"},
		{" {$yield: 1}", "$yield needs $each"},
		{" {$each: []}", "$each needs $yield"},
		{" {$else: 1}", "$else needs $if"},
		{" {$include: a, $switch: a, $cases: {}}", "cannot share a map"},
		{" {$switch: a, $cases: {$default: 1}}", "$default is not allowed here"},
		{" {$switch: [a], $cases: {}}", "$switch needs a scalar"},
		{" {$switch: a, $cases: [a]}", "$cases needs a map"},
		{" {$if: values.yes, a: 1}", "write ${values.yes}"},
		{" {$include: values.name}", "write ${values.name}"},
		{" {$each: ${values.s}, $yield: 1}", "needs a list or a map, not a string"},
		{" {$each: [], $as: values, $yield: 1}", "$as takes a name"},
		{" {$include: args, a: 1}", "must give a map, not a list"},
		{" {$include: ping}", "_p.yaml:7: partials include each other in a cycle: ping → pong → ping"},
		{" ${include 'self'}", "cycle: self → self"},
		{" ${env 'HOME'}", "HULL_RENDER_ENV=1"},
		{" 1\n$hook: pre-install", "t.yaml:5: $hook belongs at the top of a document in hooks/"},
		{" 1\n---\nkind: A\napiVersion: v1", "t.yaml:6: the object needs metadata.name"},
		{" 1\n---\nmessage: 1", "the object needs apiVersion"},
		{" 1\n---\ntext", "must be a Kubernetes object, not a string"},
		{" 1\n---\n" + named("Widget", "w, namespace: apps"), "t.yaml:6: Widget/w is rendered twice: here and at templates/t.yaml:1"},
	} {
		if _, err := widget(tc[0]).render(t, Input{Release: Release{Namespace: "apps"}}); err == nil || !strings.Contains(err.Error(), tc[1]) {
			t.Errorf("x:%s\ngot  %v\nwant %s", tc[0], err, tc[1])
		}
	}
}

func TestLimits(t *testing.T) {
	doubling, chain := "p40: x\n", "p100: x\n"
	for i := range 40 {
		doubling += fmt.Sprintf("p%d: {a: {$include: p%d}, b: {$include: p%[2]d}}\n", i, i+1)
	}
	for i := range 100 {
		chain += fmt.Sprintf("p%d: {$include: p%d}\n", i, i+1)
	}
	for _, tc := range []struct{ x, partials, want string }{
		{" {$each: ${until 1000}, $yield: {$each: ${until 1000}, $yield: {$if: false}}}", "", "loops run more than"},
		{" {$each: [${repeat 'x' 1000000}], $as: big, $yield: {$each: ${until 1000}, $yield: ${big}}}", "", "larger than the limit"},
		{" {$each: ${until 1000}, $yield: ${repeat 'x' 1000000 | len}}", "", "functions return more"},
		{" {$include: p0}", doubling, "larger than the limit"},
		{" {$include: p0}", chain, "partials nest deeper"},
	} {
		tree := widget(tc.x)
		tree["templates/_p.yaml"] = tc.partials
		if _, err := tree.render(t, Input{}); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("x:%s\ngot %v, want %s", tc.x, err, tc.want)
		}
	}
}

func TestLookupIsAskedOnceAndContextCancels(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls := 0
	in := Input{Lookup: func(_, _, _, name string) (*document.Node, error) {
		if calls++; name == "cancel" {
			cancel()
		}
		return nil, nil
	}}
	widget(" {$each: [a, b, a], $yield: ${lookup 'v1' 'Secret' 'ns' $item}}").mustRender(t, in)
	if calls != 2 {
		t.Errorf("the cluster was asked %d times, want 2", calls)
	}
	if _, err := Render(ctx, widget(" ${lookup 'v1' 'Secret' 'ns' 'cancel'}").load(t), in); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancelled render", err)
	}
}

func TestOrigins(t *testing.T) {
	out := files{
		"values.yaml":       "image: web\nlimits:\n  cpu: 1\n  memory: 2\nenv:\n  A: a\nhosts: x,y\ndebug: true",
		"templates/_p.yaml": "\nimage: ${values.image}",
		"templates/t.yaml": named("Widget", "w") + `image: ${values.image
  }:${values.tag}
limits: ${values.limits}
env: {$each: ${values.env}, $yield: {name: ${$key}, value: ${$value | upper}}}
hosts: {$each: ${values.hosts | split ','}, $yield: ${$item}}
level: {$if: ${values.debug}, $then: debug}
partial: {$include: image}
digest: ${include 'image' | sha256}
plain: [1]`,
	}.mustRender(t, Input{Overrides: []values.Override{{Flag: values.Set, Arg: "tag=2,limits.cpu=4,env.B=b"}}})
	for field, want := range map[string]string{
		"image":         "t.yaml:4 [{image values.yaml:1} {tag --set tag=2}]",
		"limits.cpu":    "t.yaml:6 [{limits.cpu --set limits.cpu=4}]",
		"limits.memory": "t.yaml:6 [{limits.memory values.yaml:4}]",
		"env.0.value":   "t.yaml:7 [{env.A values.yaml:6}]",
		"env.1.name":    "t.yaml:7 [{env.B --set env.B}]",
		"hosts.1":       "t.yaml:8 [{hosts values.yaml:7}]",
		"level":         "t.yaml:9 [{debug values.yaml:8}]",
		"partial":       "_p.yaml:2 [{image values.yaml:1}]",
		"digest":        "t.yaml:11 [{image values.yaml:1}]",
		"plain.0":       "t.yaml:12 []",
	} {
		n, _ := values.Find(out.Objects[0].Node, field)
		if got := fmt.Sprint(n.Position(), inputsOf(n)); got != "templates/"+want {
			t.Errorf("%s: got %s, want %s", field, got, want)
		}
	}
}

func TestHooksTestsNotesAndCRDs(t *testing.T) {
	job := named("Job", "j")
	out := files{
		"values.yaml":                 "weight: -1",
		"templates/a.yaml":            "message: first\n---\n{}\n---\n",
		"templates/z/b.yml":           "- message: last\n- null",
		"hooks/pre-install-a.yaml":    job,
		"hooks/pre-install-b.yaml":    "$hook: [post-install, post-upgrade]\n$hookTimeout: 90s\n$hookDeletePolicy: hook-failed, hook-succeeded\n" + job,
		"hooks/z.yaml":                job + "---\n$hook: {phase: pre-delete, weight: ${values.weight}}",
		"hooks/pre-upgrade-none.yaml": "$hookWeight: 1\n$if: false\n" + job,
		"tests/ping.yaml":             named("Pod", "${package.name}"),
		"crds/a.yaml":                 "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {name: a}\nspec: ['${raw', yes]",
	}.mustRender(t, Input{})

	for i := range out.Hooks {
		if objects := out.Hooks[i].Objects; len(objects) != 1 || len(objects[0].Fields) != 3 {
			t.Errorf("hook %d has the objects %v", i, objects)
		}
		out.Hooks[i].Objects = nil
	}
	if want := []Hook{
		{Name: "z.yaml", Phases: []string{"pre-delete"}, Weight: -1, Timeout: 5 * time.Minute},
		{Name: "pre-install-a.yaml", Phases: []string{"pre-install"}, Timeout: 5 * time.Minute},
		{
			Name: "pre-install-b.yaml", Phases: []string{"post-install", "post-upgrade"},
			DeletePolicies: []string{"hook-failed", "hook-succeeded"}, Timeout: 90 * time.Second,
		},
	}; !reflect.DeepEqual(out.Hooks, want) {
		t.Errorf("got  %v\nwant %v", out.Hooks, want)
	}
	got := fmt.Sprintln(out.Notes, len(out.Objects), out.Tests[0].Name, out.Tests[0].Objects[0].Name(), out.CRDs[0].Get("spec"), out.Templates)
	if want := `last 0 ping.yaml web ["${raw",true] map[CustomResourceDefinition/a:crds/a.yaml]` + "\n"; got != want {
		t.Errorf("got  %swant %s", got, want)
	}

	for want, tree := range map[string]files{
		"hooks/a.yaml:1: the hook has no phase":  {"hooks/a.yaml": job},
		`unknown hook phase "pre-instal"`:        {"hooks/a.yaml": "$hook: pre-instal"},
		`unknown hook deletePolicy "never"`:      {"hooks/a.yaml": "$hookDeletePolicy: never"},
		`unknown setting "wait"`:                 {"hooks/a.yaml": "$hook: {wait: 1}"},
		"must be a duration":                     {"hooks/a.yaml": "$hookTimeout: 30"},
		"must be a whole number":                 {"hooks/a.yaml": "$hookWeight: 1.5"},
		"$hookWeight repeats weight":             {"hooks/a.yaml": "$hook: {weight: 1}\n$hookWeight: 1"},
		"a.yaml:3: a hook's settings must be in": {"hooks/a.yaml": "$hook: pre-install\n---\n$hookWeight: 1"},
		"is not a CustomResourceDefinition":      {"crds/a.yaml": job},
		"_a.yaml:1: ${shout 1}":                  {"templates/_a.yaml": "unused: ${shout 1}"},
	} {
		if _, err := tree.render(t, Input{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestShadowed(t *testing.T) {
	warnings, err := Shadowed(t.Context(), files{
		"hull.yaml":             "{apiVersion: hull/v1, name: web, version: 1.0.0, layers: [{name: base, source: base}]}",
		"templates/a.yaml":      named("Pod", "kept"),
		"base/hull.yaml":        "{apiVersion: hull/v1, name: base, version: 1.0.0}",
		"base/templates/a.yaml": named("Pod", "kept") + "---\n" + named("Pod", "gone"),
	}.load(t), Input{})
	if want := "[base/templates/a.yaml:5: Pod/gone is lost, because templates/a.yaml replaces this file]"; err != nil ||
		fmt.Sprint(warnings) != want {
		t.Errorf("got %v, %v; want %s", warnings, err, want)
	}
}
