package lint

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/hullpkg"
)

func TestFindings(t *testing.T) {
	const head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"
	for _, c := range []struct{ values, template, profile, want string }{
		{values: "a: x", template: head + "data: {a: '${values.a}'}"},
		{values: "a: x\nb: y", template: head + "data: {a: '${values.a}'}", want: "warning values.yaml:2 no template uses the value b"},
		{template: head + "data: {a: '${values.a | default \"x\"}'}"},
		{template: head + "data: {a: 'x${values.a}'}", want: "error templates/a.yaml:4 values.a is undefined"},
		{template: head + "date: {}", want: "error templates/a.yaml:4 ConfigMap/a: unknown field date"},
		{
			template: "{apiVersion: v1, kind: Deployment, metadata: {name: a}}",
			want:     "error templates/a.yaml:1 Kubernetes has no Deployment in v1",
		},
		{
			values: "a: true", template: head + "immutable: ${values.a}", profile: "a: [1]",
			want: "error templates/a.yaml:4 ConfigMap/a: immutable must be",
		},
	} {
		files := fstest.MapFS{
			"hull.yaml":          {Data: []byte("{apiVersion: hull/v1, name: app, version: 1.0.0}")},
			"values.yaml":        {Data: []byte(c.values)},
			"profiles/prod.yaml": {Data: []byte(c.profile)},
			"templates/a.yaml":   {Data: []byte(c.template)},
		}
		src, err := hullpkg.Load(fetch.Location{FS: files, Dir: ".", Name: "."})
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, f := range Check(t.Context(), src, source.Input{Name: "app", Namespace: "apps", Offline: true}) {
			got = append(got, fmt.Sprintf("%s %s:%d %s", f.Severity, f.File, f.Line, f.Message))
			if c.profile != "" && f.With != "--profile prod" {
				t.Errorf("the finding does not name the profile that shows it: %+v", f)
			}
		}
		if c.want == "" && got != nil || c.want != "" && (len(got) != 1 || !strings.HasPrefix(got[0], c.want)) {
			t.Errorf("%q: got %q, want %q", c.template, got, c.want)
		}
	}
}
