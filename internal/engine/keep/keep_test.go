package keep

import (
	"bytes"
	"crypto/md5"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"text/template"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

func parse(t *testing.T, text string) *document.Node {
	t.Helper()
	documents, err := document.ParseYAML("test.yaml", []byte("{"+text+"}"), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return documents[0]
}

func named(kind string, body *document.Node) object.Object {
	return object.Object{Node: body}.SetText("v1", "apiVersion").SetText(kind, "kind").SetText("web", "metadata", "name")
}

// findingsOf compares two forms of one object. Either may be the zero Object.
func findingsOf(rendered, running object.Object) []Finding {
	if rendered.Exists() != running.Exists() {
		return []Finding{{Ref: named("Pod", nil).Ref()}}
	}
	var found []Finding
	for _, c := range manifest.Compare(rendered.Node, running.Node, schema.Builtin("v1", rendered.Kind())) {
		found = append(found, Finding{Ref: rendered.Ref(), Path: c.Path, Rendered: c.Old, Running: c.New, Order: c.Order})
	}
	return found
}

// layer lays a file of values over others, as Helm does.
func layer(values, overlay *document.Node) *document.Node {
	if overlay.Is(document.Null) {
		return nil
	}
	if !values.Is(document.Map) || !overlay.Is(document.Map) {
		return overlay
	}
	for _, f := range overlay.Fields {
		values = values.With(f.Key, layer(values.Get(f.Key), f.Value))
	}
	return values
}

// chart has one template, for the body of an object named web. A body that is empty is no object.
type chart struct {
	kind, template, values string
	// running is the body of the object in the cluster.
	running string
}

func (c chart) trial(t *testing.T) Trial {
	compiled := template.Must(template.New("").Funcs(template.FuncMap{
		"json":   func(value any) string { return string(must(document.FromNative(value)).JSON()) },
		"b64enc": func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"md5":    func(text string) string { return fmt.Sprintf(`"%x"`, md5.Sum([]byte(text))) },
		"fail":   func() (string, error) { return "", errors.New("refused") },
	}).Delims("<", ">").Parse(c.template))
	objectOf := func(body string) object.Object {
		if body == "" {
			return object.Object{}
		}
		return named(c.kind, parse(t, body))
	}
	return func(overlay *document.Node) ([]Finding, error) {
		var body bytes.Buffer
		if err := compiled.Execute(&body, layer(parse(t, c.values), overlay).Native()); err != nil {
			return nil, err
		}
		return findingsOf(objectOf(body.String()), objectOf(c.running)), nil
	}
}

// search looks for the values that keep every edit.
func (c chart) search(t *testing.T, isSecret func(Finding, *document.Node) bool) Outcome {
	try := c.trial(t)
	outcome, err := Values(parse(t, c.values), must(try(document.NewMap())), try, isSecret)
	if err != nil {
		t.Fatal(err)
	}
	return outcome
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func nothingIsSecret(Finding, *document.Node) bool { return false }

func paths(findings []Finding) string {
	var texts []string
	for _, f := range findings {
		texts = append(texts, f.Path.Dotted())
	}
	return strings.Join(texts, ", ")
}

func TestValues(t *testing.T) {
	container := func(body string) string { return "spec: {containers: [{name: app, " + body + "}]}" }
	for _, c := range []struct {
		about string
		chart
		want, unreached string
	}{
		{"a number stays a number", chart{"Pod", "spec: {priority: <.priority>}", "priority: 2", "spec: {priority: 5}"}, "priority: 5", ""},
		{"a boolean stays a boolean", chart{"Pod", "spec: {hostPID: <.host>}", "host: false", "spec: {hostPID: true}"}, "host: true", ""},
		{"a string of digits stays a string", chart{"ConfigMap", `data: {a: "<.a>"}`, `a: "1"`, `data: {a: "2"}`}, `a: "2"`, ""},
		{"of two equal values, the one that is rendered", chart{"ConfigMap", "data: {a: <.b>}", "a: x, b: x", "data: {a: z}"}, "b: z", ""},
		{
			"a tag",
			chart{"Pod", container(`image: "<.image.name>:<.image.tag>"`), "image: {name: nginx, tag: old}", container(`image: "nginx:new"`)},
			"image: {tag: new}", "",
		},
		{
			"a name and a tag",
			chart{"Pod", container(`image: "<.image.name>:<.image.tag>"`), "image: {name: nginx, tag: old}", container(`image: "caddy:new"`)},
			"image: {name: caddy, tag: new}", "",
		},
		{
			"a new tag, with the digest gone",
			chart{
				"Pod", container(`image: "nginx:<.image.tag><with .image.digest>@<.><end>"`), `image: {tag: old, digest: "sha256:ab"}`,
				container(`image: "nginx:new"`),
			},
			`image: {tag: new, digest: ""}`, "",
		},
		{
			"an empty tag for which the template has a default",
			chart{"Pod", container(`image: "nginx:<or .image.tag "v1">"`), `image: {tag: ""}`, container(`image: "nginx:v2"`)},
			"image: {tag: v2}", "",
		},
		{
			"a key of a map that is copied whole",
			chart{"Pod", "metadata: {labels: <json .podLabels>}", "podLabels: {a: x}", "metadata: {labels: {a: x, b: z}}"},
			"podLabels: {b: z}", "",
		},
		{
			"a key that was removed",
			chart{"Pod", "metadata: {labels: <json .podLabels>}", "podLabels: {a: x, b: z}", "metadata: {labels: {a: x}}"},
			"podLabels: {b: null}", "",
		},
		{
			"a map that was empty",
			chart{"Pod", "spec: {<with .nodeSelector>nodeSelector: <json .><end>}", "nodeSelector: {}", "spec: {nodeSelector: {disk: ssd}}"},
			"nodeSelector: {disk: ssd}", "",
		},
		{
			"an item that was added",
			chart{"Pod", container("env: <json .extraEnv>"), "extraEnv: [{name: A}]", container("env: [{name: A}, {name: B}]")},
			"extraEnv: [{name: A}, {name: B}]", "",
		},
		{
			"an item that was removed",
			chart{"Pod", container("env: <json .extraEnv>"), "extraEnv: [{name: A}, {name: B}]", container("env: [{name: B}]")},
			"extraEnv: [{name: B}]", "",
		},
		{
			"a value inside a list brings the whole list",
			chart{"Pod", container("args: <json .args>"), "args: [a, b]", container("args: [a, c]")},
			"args: [a, c]", "",
		},
		{"a Secret's value before b64enc", chart{"Secret", "data: {user: <b64enc .user>}", "user: ann", "data: {user: Ym9i}"}, "user: bob", ""},
		{"the switch of a deleted object", chart{"Pod", "<if .web>spec: {}<end>", "debug: false, web: true", ""}, "web: false", ""},
		{"a field that no value can set", chart{"ConfigMap", "data: {a: x}", "a: x", "data: {a: z}"}, "", "data.a"},
		{"a value that changes another field too", chart{"ConfigMap", "data: {a: <.v>, b: <.v>}", "v: x", "data: {a: z, b: x}"}, "", "data.a"},
		{"one value for two edits", chart{"ConfigMap", "data: {a: <.v>, b: <.v>}", "v: x", "data: {a: z, b: z}"}, "v: z", ""},
		{"a value that the package refuses", chart{"ConfigMap", `data: {a: <.v>}<if eq .v "z"><fail><end>`, "v: x", "data: {a: z}"}, "", "data.a"},
		{"an edit that only a later edit's value clears", chart{"ConfigMap", "data: {a: <len .v>, b: <.v>}", "v: x", "data: {a: 3, b: abc}"}, "v: abc", ""},
	} {
		t.Run(c.about, func(t *testing.T) {
			got := c.search(t, nothingIsSecret)
			if want := parse(t, c.want); !document.Equal(got.Values, want) || paths(got.Unreached) != c.unreached {
				t.Errorf("got %s and unreached %q, want %s and %q", got.Values.JSON(), paths(got.Unreached), want.JSON(), c.unreached)
			}
		})
	}
}

func TestChecksumMayChangeToo(t *testing.T) {
	running := fmt.Sprintf(`data: {a: z}, metadata: {annotations: {sum: "%x"}}`, md5.Sum([]byte("x")))
	got := chart{"ConfigMap", "data: {a: <.v>}, metadata: {annotations: {sum: <md5 .v>}}", "v: x", running}.search(t, nothingIsSecret)
	if got.Values.GetText("v") != "z" || paths(got.Restarts) != "metadata.annotations.sum" {
		t.Errorf("got %s and restarts %q", got.Values.JSON(), paths(got.Restarts))
	}
}

func TestWhatReplicasMayBring(t *testing.T) {
	ref := func(kind, name string) object.Ref { return object.Ref{APIVersion: "v1", Kind: kind, Name: name} }
	replicas := diff.Fields("spec", "replicas")
	scaled := Finding{Ref: ref("Deployment", "web"), Path: replicas, Rendered: document.NewNumber("1"), Running: document.NewNumber("3")}
	for _, c := range []struct {
		about  string
		effect Finding
		kept   bool
	}{
		{"a new object", Finding{Ref: ref("PodDisruptionBudget", "web"), Creates: true}, true},
		{"a setting", Finding{Ref: ref("ConfigMap", "web"), Path: diff.Fields("data", "elect")}, true},
		{"a deletion", Finding{Ref: ref("Service", "web")}, false},
		{"the replicas of another workload", Finding{Ref: ref("Deployment", "admin"), Path: replicas}, false},
	} {
		got := must(Values(parse(t, "count: 1"), []Finding{scaled}, func(overlay *document.Node) ([]Finding, error) {
			if overlay.GetText("count") == "3" {
				return []Finding{c.effect}, nil
			}
			return []Finding{scaled}, nil
		}, nothingIsSecret))
		if kept := got.Values.Get("count") != nil; kept != c.kept || kept != (len(got.SideEffects) == 1) {
			t.Errorf("%s: got %s and the side effects %v", c.about, got.Values.JSON(), got.SideEffects)
		}
	}
}

func TestValueWithNoSideEffectWins(t *testing.T) {
	got := chart{
		"Pod", "metadata: {labels: {size: n<.replicas>}}, spec: {replicas: <or .override.replicas .replicas>}",
		"replicas: 1, override: {replicas: null}", "metadata: {labels: {size: n1}}, spec: {replicas: 3}",
	}.search(t, nothingIsSecret)
	if !document.Equal(got.Values, parse(t, "override: {replicas: 3}")) || len(got.SideEffects) > 0 {
		t.Errorf("got %s and the side effects %v", got.Values.JSON(), got.SideEffects)
	}
}

func TestSecretValueIsWithheld(t *testing.T) {
	var judged []string
	c := chart{"ConfigMap", "data: {a: <.login.user>, b: <.login.password>}", "login: {user: ann, password: old}", "data: {a: bob, b: new}"}
	got := c.search(t, func(_ Finding, part *document.Node) bool {
		judged = append(judged, string(part.JSON()))
		return part.Get("login", "password") != nil
	})
	if !document.Equal(got.Values, parse(t, "login: {user: bob}")) || paths(got.Withheld) != "data.b" {
		t.Errorf("got %s and withheld %q", got.Values.JSON(), paths(got.Withheld))
	}
	if want := []string{`{"login":{"user":"bob"}}`, `{"login":{"password":"new"}}`}; !slices.Equal(judged, want) {
		t.Errorf("judged %v, want each finding's own part", judged)
	}
}

func TestSearchIsBounded(t *testing.T) {
	values := document.NewMap()
	for i := range 3 * maxTrials {
		values = values.With(fmt.Sprint("key", i), document.NewString("x"))
	}
	edit := []Finding{{Path: diff.Fields("spec", "a"), Rendered: document.NewString("x"), Running: document.NewString("z")}}
	renders := 0
	got, err := Values(values, edit, func(*document.Node) ([]Finding, error) {
		renders++
		return edit, nil
	}, nothingIsSecret)
	if err != nil || len(got.Unreached) != 1 || renders != 1+maxTrials {
		t.Errorf("got unreached %v and error %v after %d renders", got.Unreached, err, renders)
	}
}

func TestFirstRenderMustSucceed(t *testing.T) {
	broken := errors.New("broken")
	if _, err := Values(nil, nil, func(*document.Node) ([]Finding, error) { return nil, broken }, nothingIsSecret); !errors.Is(err, broken) {
		t.Errorf("got error %v", err)
	}
}

func TestLikeliestGuessComesFirst(t *testing.T) {
	edit := Finding{Ref: named("Service", nil).Ref(), Path: diff.Fields("spec", "port"), Rendered: document.NewInt(80), Running: document.NewInt(90)}
	var got []string
	for _, g := range guess(parse(t, "q: {x: 80}, digit: 8, other: 443, service: {port: 80}, z: 80"), edit) {
		got = append(got, g.path.Dotted()+"="+g.value.Text)
	}
	if want := []string{"service.port=90", "z=90", "q.x=90", "digit=9"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWithBlanks(t *testing.T) {
	got := WithBlanks(parse(t, "image: {name: a}, set: x"), parse(t, "image: {name: b, tag: null}, set: null, removed: y"))
	if want := parse(t, "image: {name: a, tag: null}, set: x"); !document.Equal(got, want) {
		t.Errorf("got %s", got.JSON())
	}
}

func TestReplacements(t *testing.T) {
	for _, c := range []struct {
		rendered, running, part string
		want                    []string
	}{
		{"nginx:1.27", "nginx:1.28", "1.27", []string{"1.28"}},
		{"nginx:1.27", "caddy:2", "nginx", []string{"caddy"}},
		{"nginx:1.27", "caddy:2", "1.27", nil},
		{"nginx:1.27", "nginx:1.28", "nginx", nil},
		{"a-a", "a-b", "a", []string{"b"}},
		{"nginx", "caddy", "redis", nil},
	} {
		if got := replacements(c.rendered, c.running, c.part); !slices.Equal(got, c.want) {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestPatch(t *testing.T) {
	for _, c := range []struct{ about, kind, state, running, want string }{
		{"only what differs", "ConfigMap", "data: {a: x, b: x}", "data: {a: x, b: z, c: z}", "data: {b: z, c: z}"},
		{"a removed key is null", "ConfigMap", "data: {a: x, b: x}", "data: {a: x}", "data: {b: null}"},
		{"the namespace is named", "ConfigMap", "metadata: {namespace: a}, data: {a: x}", "metadata: {namespace: a}, data: {a: z}", "metadata: {namespace: a}, data: {a: z}"},
		{
			"every item of a keyed list is named, to keep the order", "Pod",
			"spec: {containers: [{name: a, image: x}, {name: b, image: x}]}", "spec: {containers: [{name: a, image: x}, {name: b, image: z}]}",
			"spec: {containers: [{name: a}, {name: b, image: z}]}",
		},
		{
			"a removed item is deleted by its key", "Pod",
			"spec: {containers: [{name: a, image: x}, {name: b, image: x}]}", "spec: {containers: [{name: b, image: x}]}",
			"spec: {containers: [{name: b}, {name: a, $patch: delete}]}",
		},
		{"a list with no key is replaced", "Widget", "parts: [{name: a}, {name: b}]", "parts: [{name: a}, {name: c}]", "parts: [{name: a}, {name: c}]"},
		{"stringData must not win", "Secret", "stringData: {a: x, b: x}", "data: {a: eg==, b: eA==}", "data: {a: eg==}, stringData: {a: null}"},
	} {
		state := named(c.kind, parse(t, c.state))
		got := Patch(state, findingsOf(manifest.Normalize(state, nil), named(c.kind, parse(t, c.running))))
		if want := named(c.kind, parse(t, c.want)); !document.Equal(got.Node, want.Node) {
			t.Errorf("%s: got %s, want %s", c.about, got.JSON(), want.JSON())
		}
	}
}

func TestPatchDeletesAMissingObject(t *testing.T) {
	state := named("Pod", parse(t, "spec: {hostPID: true}"))
	if got := Patch(state, findingsOf(state, object.Object{})); !document.Equal(got.Node, named("Pod", parse(t, "$patch: delete")).Node) {
		t.Errorf("got %s", got.JSON())
	}
}
