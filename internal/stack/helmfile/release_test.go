package helmfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/values"
)

func TestResolve(t *testing.T) {
	valuesOf := func(r *Release) string { return fmt.Sprint(r.Values) }
	needsOf := func(r *Release) string { return fmt.Sprint(r.Needs) }
	for name, c := range map[string]struct {
		text string
		show func(r *Release) string
		want string
	}{
		"a template's lists come first": {
			"templates: {t: {chart: ./c, values: [t.yaml]}}\nreleases: [{name: a, inherit: [{template: t}], values: [a.yaml]}, {name: b, inherit: [{template: t}]}]",
			valuesOf, "[t.yaml a.yaml] [t.yaml]",
		},
		"the release's own field wins": {
			"templates: {t: {chart: ./t}}\nreleases: [{name: a, chart: ./own, inherit: [{template: t}]}]", func(r *Release) string { return r.Chart }, "./own",
		},
		"as in helmfile, false does not beat a template's true": {
			"defaultInherit: t\ntemplates: {t: {chart: ./c, wait: true}}\nreleases: [{name: a}, {name: b, wait: false}, {name: c}]",
			func(r *Release) string { return fmt.Sprint(On(r.Wait)) }, "true true true",
		},
		"except, and defaultInherit only once": {
			"defaultInherit: t\ntemplates: {t: {chart: ./c, values: [t.yaml]}}\nreleases: [{name: a}, {name: b, inherit: [{template: t, except: [values]}]}]",
			valuesOf, "[t.yaml] []",
		},
		"labels do not leak through a template": {
			"defaultInherit: [t]\ntemplates: {t: {chart: ./c, labels: {t: t}}}\nreleases: [{name: a, labels: {own: a}}, {name: b}]",
			func(r *Release) string { return r.Labels["t"] + "," + r.Labels["own"] }, "t,a t,",
		},
		"common labels win": {
			"commonLabels: {k: common}\nreleases: [{name: a, chart: ./c, labels: {k: own}}]", func(r *Release) string { return r.Labels["k"] }, "common",
		},
		"false beats helmDefaults": {
			"helmDefaults: {wait: true}\nreleases: [{name: a, chart: ./c}, {name: b, chart: ./c, wait: false}]",
			func(r *Release) string { return fmt.Sprint(On(r.Wait)) }, "true false",
		},
		"fields refer to each other": {
			"releases: [{name: a, chart: ./c, namespace: '{{ .Release.Name }}-ns', values: ['{{ .Release.Namespace }}.yaml']}]", valuesOf, "[a-ns.yaml]",
		},
		"only valuesTemplate renders a map": {
			"releases: [{name: a, chart: ./c, values: [{v: '{{.X}}'}], valuesTemplate: [{v: '{{ .Release.Name }}'}]}]", valuesOf, "[map[v:a] map[v:{{.X}}]]",
		},
		"installedTemplate": {
			`releases: [{name: a, chart: ./c, installedTemplate: '{{ eq .Release.Name "b" }}'}, {name: b, chart: ./c}]`,
			func(r *Release) string { return fmt.Sprint(r.Wanted()) }, "false true",
		},
		"conditions": {
			"values: [{x: {a: {enabled: true}, b: {enabled: 'true'}}}]\nreleases: [{name: a, chart: ./c, condition: x.a.enabled}, {name: b, chart: ./c, condition: x.b.enabled}]",
			func(r *Release) string { return fmt.Sprint(r.Enabled) }, "true false",
		},
		"needs are completed": {
			"releases: [{name: a, chart: ./c, namespace: own, kubeContext: east, needs: [b, data/c, 'arn:cluster/west/data/d']}]",
			needsOf, "[east/own/b east/data/c arn:cluster/west/data/d]",
		},
		"the file's namespace is that of needs too": {"namespace: all\nreleases: [{name: a, chart: ./c, needs: [data/b]}]", needsOf, "[/all/b]"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := show(mustRead(t, files{"helmfile.yaml": c.text}, Options{}), c.show); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestAddress(t *testing.T) {
	t.Setenv("MY_CHARTS_PASSWORD", "from-variable")
	const repositories = "repositories: [{name: my-charts, url: old.test}, {name: my-charts, url: charts.test, oci: true}]\n"
	for chart, want := range map[string]Address{
		"./absent":                             {Path: "sub/absent"},
		"local/web":                            {Path: "sub/local/web"},
		"added/web":                            {Name: "added/web"},
		"git::https://git.test/a.git@path":     {Name: "git::https://git.test/a.git//path"},
		"git::ssh://me@git.test/a@b/c?ref=v@1": {Name: "git::ssh://me@git.test/a//b/c?ref=v@1"},
		"git::ssh://me@git.test/a//b":          {Name: "git::ssh://me@git.test/a//b"},
		"oci://charts.test/a/b@sha256:12":      {Name: "oci://charts.test/a/b@sha256:12"},
		"my-charts/web":                        {Name: "web", Repository: Repository{Name: "my-charts", URL: "oci://charts.test", OCI: true, Password: "from-variable"}},
	} {
		f := files{"sub/a.yaml": repositories + "releases: [{name: a, chart: '" + chart + "'}]", "sub/local/web/Chart.yaml": ""}
		got, err := mustRead(t, f, Options{Path: "sub/a.yaml"}).Files[0].Releases[0].Address()
		if got != want || err != nil {
			t.Errorf("%s: got %+v and %v, want %+v", chart, got, err, want)
		}
	}
}

func TestLock(t *testing.T) {
	with := func(releases string) files {
		return files{
			"helmfile.yaml.gotmpl": "repositories: [{name: r, url: charts.test}]\nreleases:\n" + releases,
			"helmfile.lock":        "dependencies: [{name: db, version: 1.2.0}, {name: web, version: 1.5.0}, {name: web, version: 2.1.0}]",
		}
	}
	stack := mustRead(t, with("- {name: a, chart: r/web}\n- {name: b, chart: r/web, version: ^2}\n- {name: c, chart: ./web, version: own}"), Options{})
	if got := show(stack, func(r *Release) string { return r.Version }); got != "1.5.0 2.1.0 own" {
		t.Errorf("got the versions %q", got)
	}
	_, err := read(t, with("- {name: a, chart: r/web, version: ^3}"), Options{})
	checkError(t, err, "helmfile.yaml.gotmpl:3: release a: helmfile.lock has no version of web that fits")
}

func TestInputsFromTheWeakest(t *testing.T) {
	stack := mustRead(t, files{
		"helmfile.yaml": `
releases:
- name: a
  chart: ./c
  missingFileHandler: Info
  setString: [{name: text, value: "1"}]
  set: [{name: comma, value: "a,b"}, {name: list, values: [x, z]}, {name: file, file: note.txt}]
  setTemplate: [{name: name, value: "{{ .Release.Name }}"}]
  secrets: [s.yaml]
  values: [v*.yaml.gotmpl, absent.yaml, {inline: true}]`,
		"v.yaml.gotmpl": "release: {{ .Release.Name }}", "s.yaml": encrypted, "note.txt": "{{ as it is }}",
	}, Options{})
	in, err := stack.Files[0].Releases[0].Inputs(t.Context(), values.Own)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, o := range in.Overrides {
		got = append(got, strings.TrimSpace(o.Arg+" "+o.Content))
	}
	want := []string{
		"v.yaml.gotmpl release: a", "values[2] of a inline: true", "s.yaml password: " + secret,
		"name=a", `comma=a\,b`, "list={x,z}", "text=1", "file=note.txt {{ as it is }}",
	}
	if !slices.Equal(got, want) || len(in.Encrypted) != 1 {
		t.Errorf("got %q from the encrypted files %v, want %q", got, in.Encrypted, want)
	}
}

func TestWhatATemplateMakesOfASecretIsSecret(t *testing.T) {
	stack := mustRead(t, files{"s.yaml": encrypted, "helmfile.yaml.gotmpl": `
environments: {default: {secrets: [s.yaml]}}
---
releases:
- {name: a, chart: ./c, values: [{host: db}, {password: "{{ .Values.password }}"}, {hash: "{{ sha1sum .Values.password }}"}]}
- {name: "{{ .Values.password }}", chart: ./c}`}, Options{})
	r := stack.Files[0].Releases[0]
	in, err := r.Inputs(t.Context(), values.Own)
	if err := errors.Join(err, r.CheckWithStandIns()); err != nil {
		t.Fatal(err)
	}
	r.MarkSecrets(t.Context(), values.Own, &in)

	if host := in.Overrides[0]; host.Secrets != nil || host.StandIn != nil {
		t.Errorf("a plain value is marked: %+v", host)
	}
	for _, o := range in.Overrides[1:] {
		_, value, _ := strings.Cut(strings.TrimSpace(o.Content), ": ")
		if !slices.Contains(o.Secrets, value) || o.StandIn == nil || strings.Contains(o.StandIn.Content, value) {
			t.Errorf("%s has the secrets %q and the stand-in %+v", o.Content, o.Secrets, o.StandIn)
		}
	}
	checkError(t, stack.Files[0].Releases[1].CheckWithStandIns(), "comes from an encrypted value")
}

func TestHooks(t *testing.T) {
	var logged []string
	machine := &Machine{Log: func(text string) { logged = append(logged, text) }}
	stack := mustRead(t, files{"helmfile.yaml": `
releases:
- name: a
  chart: ./c
  hooks:
  - {events: [presync], command: echo, args: [another event], showlogs: true}
  - {events: [postsync], command: echo, args: [quiet]}
  - {events: [postsync], command: echo, args: ["{{ .Release.Name }} {{ .HelmfileCommand }} {{ .Event.Error }}"], showlogs: true}
  - {events: [postsync], name: check, command: "false"}
  - {events: [postsync], command: echo, args: [after the failure], showlogs: true}`}, Options{Machine: machine})
	err := stack.Files[0].Releases[0].Trigger(t.Context(), Event{Name: "postsync", Command: "apply", Err: errors.New("timeout")})
	checkError(t, err, "the postsync hook check: false: exit status 1")
	if want := []string{"a apply timeout"}; !slices.Equal(logged, want) {
		t.Errorf("logged %q, want %q", logged, want)
	}
}
