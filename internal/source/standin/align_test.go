package standin

import (
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// traced renders a ConfigMap's data twice, with $ as the secret and as its stand-in. Before a | is what only the first render has.
func traced(t *testing.T, template, secret string) *release.Content {
	first, second, differ := strings.Cut(template, "|")
	if !differ {
		second = first
	}
	render := func(data, value string) *release.Content {
		text := "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: " + strings.ReplaceAll(data, "$", value) + "}"
		documents, err := document.ParseYAML("a.yaml", []byte(text), document.Options{})
		if err != nil {
			t.Fatal(err)
		}
		return &release.Content{Objects: []object.Object{{Node: documents[0]}}}
	}
	content := render(first, secret)
	content.Secrecy.StandIns = &release.StandInRender{Objects: differingObjects(content, render(second, "standin")), Digest: template}
	return content
}

func TestAlign(t *testing.T) {
	for _, c := range []struct{ about, deployed, today, want string }{
		{"no change", `{a: $, b: 1}`, `{a: $, b: 1}`, `{a:real,b:1} data.a`},
		{"a change beside it", `{a: $, b: 1}`, `{a: $, b: 2}`, `{a:real,b:2} data.a`},
		{"an edit mixed with a secret", `{a: db-$}`, `{a: evil-$}`, `{a:evil-standin}`},
		{"a secret in a new field", `{a: $}`, `{a: $, b: $}`, `{a:real,b:standin} data.a`},
		{"a secret in an old field", `{a: x}`, `{a: $}`, `{a:standin}`},
		{"a secret that is dropped", `{a: $, b: 1}`, `{b: 1}`, `{b:1}`},
		{"a secret that is replaced", `{a: $}`, `{a: x}`, `{a:x}`},
		{"the stand-in written out", `{a: $}`, `{a: standin}`, `{a:real} data.a?`},
		{"a field that only other values than the stand-in bring", `{b: 1}`, `{a: x, b: 1}|{b: 1}`, `{a:x,b:1}`},
		{"a field that only the real value brings", `{a: x, b: 1}|{b: 1}`, `{b: 2}`, `{a:x,b:2} data.a?`},
		{"a key", `{$: 1}`, `{$: 1}`, `{real:1} data`},
		{"a list that grows", `[{name: a, v: $}]`, `[{name: b}, {name: a, v: $}]`, `[{name:b},{name:a,v:real}] data[name=a].v`},
		{"no render on record", `old {a: $, b: 1}`, `{a: $, b: 2, c: $}`, `{a:real,b:2,c:standin} data.a?`},
	} {
		template, isOld := strings.CutPrefix(c.deployed, "old ")
		recorded, rendered := traced(t, template, "real"), traced(t, c.today, "keyless")
		if recorded.Objects[0] = recorded.Objects[0].SetText("prod", "metadata", "namespace"); isOld {
			recorded.Secrecy = release.Secrecy{}
		}
		uncompared := Align(rendered, recorded, "prod", &mask.Masker{})
		got := strings.ReplaceAll(rendered.Objects[0].Get("data").String(), `"`, "")
		for _, f := range uncompared.Fields {
			got += " " + f.Path + map[bool]string{true: "?"}[f.Unknown]
		}
		if got != c.want || uncompared.Undecided() != strings.Contains(c.want, "?") {
			t.Errorf("%s: got %s, want %s", c.about, got, c.want)
		}
	}
}
