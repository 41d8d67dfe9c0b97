package helmfile

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"hull.dev/hull/internal/values"
)

// FuzzLoad reads any helmfile, with any second file beside it, and looks for panics and for what leaks in from outside.
//
// The files are an untrusted checkout, so they can run no command, ask no network, and read only their own
// folder. They are decrypted by a function of the test. Address is left out, since it looks for git repositories.
func FuzzLoad(f *testing.F) {
	const private = "not-for-the-checkout"
	const web = "releases: [{name: web, chart: ./c}]\n"
	f.Add(web, "", "name=web")
	f.Add("bases: [other.yaml]\n---\nhelmDefaults: {wait: true}\n", "environments: {default: {values: [{a: [1, null]}]}}\n"+web, "")
	f.Add("helmfiles: [{path: 'o*.gotmpl', selectors: [a!=b], values: [{n: x}]}]", "releases: [{name: '{{ .Values.n }}', chart: c}]", "a=b,c=d")
	f.Add("environments: {default: {mergeStrategy: fallback, values: [{a: {1: b}}, other.yaml.gotmpl]}}\nvalues: [other.yaml, {a: [c]}]\n"+web, "a: {b: 2001-01-01}", "")
	f.Add("values: [{a: {enabled: true}}]\ndefaultInherit: t\ntemplates: {t: &t {chart: c, labels: {a: b}, values: [{a: b}]}, u: *t}\n"+
		"releases: [{name: a, condition: a.enabled, needs: [x/y/z], inherit: [{template: u, except: [labels]}], values: [other.yaml]}]", "a: b", "")
	f.Add("releases:\n- name: a\n  chart: c\n  installedTemplate: '{{`{{ true }}`}}'\n  valuesTemplate: [{a: '{{`{{ .Release.Name }}`}}'}]\n"+
		"  set: [{name: 'a[0]', value: b}, {name: c, file: other.yaml}, {name: d, values: [e]}]\n  jsonPatches: [{op: add}]", "a: b", "")
	f.Add("environments: {default: {secrets: [other.yaml]}}\n---\nreleases: [{name: a, chart: c, secrets: [other.yaml], values: [{p: '{{ b64enc .Values.password }}'}]}]", encrypted, "")
	f.Add("repositories: [{name: r, url: charts.test}]\nlockFilePath: other.yaml\nreleases: [{name: a, chart: r/a, version: ^1}]", "dependencies: [{name: a, version: 1.0.0}]", "")
	f.Add(`{{ tpl (readFile "other.yaml") . | fromYaml | toYaml }}`, `namespace: {{ get "a.b" "c" .Values }}`, "")
	f.Add(`releases: [{name: '{{ readFile "../private" }}', chart: c}]`, "", "")
	f.Add(`releases: [{name: '{{ env "HULL_TEST_PRIVATE" }}', chart: c}]`, "", "")
	f.Add(`releases: [{name: a, chart: c, hooks: [{events: [prepare], command: "true"}]}]`, "", "")

	outer := f.TempDir()
	dir := filepath.Join(outer, "checkout")
	if err := os.Mkdir(dir, 0o700); err != nil {
		f.Fatal(err)
	}
	write(f, filepath.Join(outer, "private"), private)
	f.Setenv("HULL_TEST_PRIVATE", private)
	f.Setenv("PATH", "")
	// A template is a program: it can use up memory with a large number.
	runaway := regexp.MustCompile(`\{\{[^}]*(\w*\d\w{3,}|\d[eExX])`)

	f.Fuzz(func(t *testing.T, first, other, selector string) {
		if runaway.MatchString(strings.ReplaceAll(first+other, "b64enc", "")) {
			t.Skip()
		}
		options := Options{Machine: confinedTo(t, dir), Path: filepath.Join(dir, "helmfile.yaml.gotmpl"), Selectors: strings.Fields(selector)}
		write(t, options.Path, first)
		write(t, filepath.Join(dir, "other.yaml"), other)
		write(t, filepath.Join(dir, "other.yaml.gotmpl"), other)
		if strings.Contains(readAll(t, options), private) && !strings.Contains(first+other+selector, private) {
			t.Error("it has read something outside the checkout")
		}
	})
}

// readAll reads a stack and the inputs of its releases, and returns all that came of it as text.
func readAll(t *testing.T, options Options) string {
	stack, err := Load(t.Context(), options)
	if err != nil {
		return err.Error()
	}
	return show(stack, func(r *Release) string {
		if r.Name == "" || r.Chart == "" {
			t.Errorf("a release lacks its name or its chart: %+v", r.Spec)
		}
		in, err := r.Inputs(t.Context(), values.Own)
		if err == nil {
			r.MarkSecrets(t.Context(), values.Own, &in)
		}
		hookErr := r.Trigger(t.Context(), Event{Name: "prepare"})
		if r.HasHook("prepare") && hookErr == nil {
			t.Error("a hook was not refused")
		}
		return fmt.Sprint(r.Spec, in, err, hookErr, r.CheckWithStandIns())
	})
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
