package render

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/values"
)

var generating = files{
	"templates/_p.yaml": "secret: {apiVersion: v1, kind: Secret, metadata: {name: ${app}}}\ntoken: {a: ${uuidv4}, b: ${uuidv4}}",
	"templates/t.yaml": `
$each: ${values.apps}
$as: app
$yield:
  - $include: secret
    pair: ${randAlpha 16}-${randAlpha 16}
    text: ${include 'token'}
    env: {$each: ${values.apps}, $yield: {name: ${$item}, value: ${randAlpha 16 | b64enc}}}
  - apiVersion: batch/v1
    kind: Job
    metadata: {name: ${app}-${randAlpha 16}}
    at: ${now}
  - $each: [${randAlpha 16}]
    $yield:
      - {apiVersion: v1, kind: Left, metadata: {name: ${app}}, shared: ${$item}}
      - {apiVersion: v1, kind: Right, metadata: {name: ${app}}, shared: ${$item}, hash: ${bcrypt $item 4}}`,
}

func withApps(apps string, recorded *Output) Input {
	in := Input{Release: Release{Namespace: "ns"}, Overrides: []values.Override{{Flag: values.Set, Arg: "apps=" + apps}}}
	if recorded != nil {
		in.Generated = recorded.Generated
	}
	return in
}

func TestGeneratedValuesSurviveAdditionsAndReordering(t *testing.T) {
	first := generating.mustRender(t, withApps("{a,b}", nil))
	if len(first.Generated) != 20 {
		t.Errorf("%d values were recorded, want 20", len(first.Generated))
	}
	if left, right, _ := strings.Cut(first.Objects[0].GetText("pair"), "-"); left == right {
		t.Error("two calls in one field gave one value")
	}
	if first.Objects[2].GetText("shared") != first.Objects[3].GetText("shared") {
		t.Error("a loop variable has two values")
	}

	later := object.Index(generating.mustRender(t, withApps("{c,b,a}", first)).Objects)
	for _, before := range first.Objects {
		after := later[before.ID()]
		if env := after.Get("env"); env != nil {
			after = after.Set(document.NewList(env.At(2), env.At(1)), "env")
		}
		if !document.Equal(before.Node, after.Node) {
			t.Errorf("before: %s\nafter:  %s", before, after)
		}
	}
}

func TestRegenerateDrawsOnlyWhatIsAsked(t *testing.T) {
	first := generating.mustRender(t, withApps("{a,b}", nil))
	in := withApps("{a,b}", first)
	in.Regenerate = func(id object.ID, field string) bool {
		return id == object.ID{GroupKind: object.Secret, Namespace: "ns", Name: "a"} && field == "env[name=b].value"
	}
	var changed []string
	for key, value := range generating.mustRender(t, in).Generated {
		if !document.Equal(value, first.Generated[key]) {
			changed = append(changed, key)
		}
	}
	if len(changed) != 1 || !strings.Contains(changed[0], `"a","env[name=b].value"`) {
		t.Errorf("changed: %q", changed)
	}
}

// Releases on record depend on these keys: a change here gives them all new passwords.
func TestGeneratedKeysNeverChange(t *testing.T) {
	out := files{"templates/t.yaml": `
$each: [web]
$yield:
  - {apiVersion: v1, kind: Secret, metadata: {name: db, namespace: ns}, x: [${uuidv4}${uuidv4}]}
  - {apiVersion: batch/v1, kind: Job, metadata: {name: job-${uuidv4}, namespace: other}}`,
	}.mustRender(t, Input{Release: Release{Namespace: "ns"}})
	const call = "uuidv4:4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945"
	want := []string{
		`["","Secret","","db","x.0","` + call + `",0]`,
		`["","Secret","","db","x.0","` + call + `",1]`,
		`["batch","Job","other","?5d607c86df7178518234f759","metadata.name","` + call + `",0]`,
	}
	if got := slices.Sorted(maps.Keys(out.Generated)); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}
