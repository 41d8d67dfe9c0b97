package helmfile

import (
	"testing"

	"hull.dev/hull/internal/data/document"
)

func TestLayersOfStateValues(t *testing.T) {
	for name, c := range map[string]struct {
		text       string
		others     files
		valueFiles []string
		set        string
		want       string
	}{
		"a later entry wins":          {text: "values: [{a: 1, m: {x: 1}}, {a: 2, m: {z: 2}}]", want: "{a: 2, m: {x: 1, z: 2}}"},
		"the environment beats those": {text: "values: [{a: 1, b: 1}]\nenvironments: {default: {values: [{a: 2}]}, live: {values: [{b: 3}]}}", want: "{a: 2, b: 1}"},
		"even from a later part":      {text: "environments: {default: {values: [{a: 2}]}}\n---\nvalues: [{a: 1}]", want: "{a: 2}"},
		"a null keeps a default":      {text: "values: [{a: 1}]\nenvironments: {default: {values: [{a: null}]}}", want: "{a: 1}"},
		"a list replaces a list":      {text: "values: [{l: [1, 2]}]\nenvironments: {default: {values: [{l: [3]}]}}", want: "{l: [3]}"},
		"unless it has a null":        {text: "values: [{l: [1, 2]}]\nenvironments: {default: {values: [{l: [null, 3]}]}}", want: "{l: [1, 3]}"},
		"a key that is a number":      {text: "values: [{m: {1: a}}, {m: {2: b}}]", want: `{m: {"1": a, "2": b}}`},
		"secrets beat values": {
			text: "environments: {default: {secrets: [s.yaml], values: [{password: plain}]}}", others: files{"s.yaml": encrypted}, want: "{password: " + secret + "}",
		},
		"a file from a flag beats the environment": {
			text: "environments: {default: {values: [{a: 1, b: 1}]}}\n---\n{}", others: files{"v.yaml": "a: 2"}, valueFiles: []string{"v.yaml"}, want: "{a: 2, b: 1}",
		},
		"a flag beats all, item by item": {text: "environments: {default: {values: [{a: 1, l: [1, 2]}]}}", set: "a=2,l[0]=3", want: "{a: 2, l: [3, 2]}"},
		"fallback lets the first win": {
			text:   "environments: {default: {mergeStrategy: fallback, values: [{a: 1}, v.yaml.gotmpl]}}",
			others: files{"v.yaml.gotmpl": "a: 2\nb: {{ .Values.a }}"}, want: "{a: 1, b: 1}",
		},
		"a template sees earlier parts": {
			text:   "values: [{a: 1}]\n---\nenvironments: {default: {values: [v.yaml.gotmpl]}}",
			others: files{"v.yaml.gotmpl": "b: {{ add .Values.a 1 }}"}, want: "{a: 1, b: 2}",
		},
		"a file beats its base": {
			text:   "bases: [base.yaml]\nenvironments: {default: {values: [{a: 2}]}}",
			others: files{"base.yaml": "environments: {default: {values: [{a: 1, b: 1}]}}"}, want: "{a: 2, b: 1}",
		},
		"a template changes only its copy": {text: "values: [{m: {a: 1}}]\n---\n{{ $_ := set .Values.m \"a\" 2 }}", want: "{m: {a: 1}}"},
	} {
		t.Run(name, func(t *testing.T) {
			all := files{"helmfile.yaml.gotmpl": c.text}
			for name, text := range c.others {
				all[name] = text
			}
			options := Options{ValueFiles: c.valueFiles}
			if c.set != "" {
				options.Set = []string{c.set}
			}
			text, err := toYAML(mustRead(t, all, options).Files[0].env.merged())
			if err != nil {
				t.Fatal(err)
			}
			if got, want := parseYAML(t, text), parseYAML(t, c.want); !document.Equal(got, want) {
				t.Errorf("got %s, want %s", got, want)
			}
		})
	}
}

func TestAChildSeesOnlyTheValuesThatItIsGiven(t *testing.T) {
	stack := mustRead(t, files{
		"helmfile.yaml":       "values: [{hidden: parent}]\nhelmfiles: [{path: sub/app.yaml.gotmpl, values: [given.yaml]}]",
		"given.yaml":          "name: given",
		"sub/app.yaml.gotmpl": `releases: [{name: '{{ .Values.name }}-{{ get "hidden" "none" .Values }}', chart: ./c}]`,
	}, Options{})
	if got := show(stack, func(r *Release) string { return r.Name }); got != "given-none" {
		t.Errorf("got %q", got)
	}
}
