package helmfile

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sandbox/sourcetest"
	"hull.dev/hull/internal/values"
	"hull.dev/hull/internal/values/sops"
)

type files = sourcetest.Files

// encrypted is a file of SOPS with the one key password, which the tests' Machine decrypts to secret.
const (
	ciphertext = "ENC[AES256_GCM,data:AAAAAAAAAAAAAAAA,iv:AA==,tag:AA==,type:str]"
	encrypted  = "password: " + ciphertext + "\nsops:\n  mac: " + ciphertext + "\n"
	secret     = "k7Qx2mVb9TzL"
)

func newMachine() *Machine {
	decrypt := func(context.Context, *sops.File) (sops.Plain, error) {
		return sops.Plain{Text: []byte("password: " + secret + "\n"), Secrets: []string{secret}}, nil
	}
	return &Machine{Warn: func(string) {}, Log: func(string) {}, Decrypt: decrypt}
}

// read loads some files from a new working directory.
func read(t *testing.T, f files, options Options) (*Stack, error) {
	t.Helper()
	t.Chdir(f.Write(t))
	if options.Machine == nil {
		options.Machine = newMachine()
	}
	return Load(t.Context(), options)
}

func mustRead(t *testing.T, f files, options Options) *Stack {
	t.Helper()
	stack, err := read(t, f, options)
	if err != nil {
		t.Fatal(err)
	}
	return stack
}

// show returns a text for each release of a stack, with spaces between those that are not empty.
func show(stack *Stack, text func(r *Release) string) string {
	var texts []string
	for _, f := range stack.Files {
		for _, r := range f.Releases {
			texts = append(texts, text(r))
		}
	}
	return strings.Join(strings.Fields(strings.Join(texts, " ")), " ")
}

func parseYAML(t *testing.T, text string) *document.Node {
	t.Helper()
	documents, err := document.ParseYAML("test", []byte(text), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return documents[0]
}

// open does all that a run does to read a stack's releases, and returns the first error.
func open(t *testing.T, options Options) error {
	t.Helper()
	stack, err := Load(t.Context(), options)
	if err != nil {
		return err
	}
	for _, f := range stack.Files {
		for _, r := range f.Releases {
			if _, err := r.Address(); err != nil {
				return r.WrapError(err)
			}
			if _, err := r.Inputs(t.Context(), values.Own); err != nil {
				return r.WrapError(err)
			}
		}
	}
	return nil
}

func checkError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func TestFilesAndTheirOrder(t *testing.T) {
	one := func(name string) string { return "releases: [{name: " + name + ", chart: ./c}]\n" }
	const live = "environments: {live: {}}\n"
	for name, c := range map[string]struct {
		files       files
		environment string
		want        string
		skipped     string
	}{
		"children come first": {files: files{"helmfile.yaml": "helmfiles: [b.yaml, a.yaml]\n" + one("top"), "a.yaml": one("a"), "b.yaml": one("b")}, want: "b a top"},
		"a glob":              {files: files{"helmfile.yaml": "helmfiles: ['*/app.yaml']", "b/app.yaml": one("b"), "a/app.yaml": one("a")}, want: "a b"},
		"a folder by name":    {files: files{"helmfile.d/2.yml": one("b"), "helmfile.d/1.yaml.gotmpl": one("a"), "helmfile.d/notes.txt": "x"}, want: "a b"},
		"a part replaces":     {files: files{"helmfile.yaml": one("a") + "---\n" + one("b")}, want: "b"},
		"a base is joined":    {files: files{"helmfile.yaml": "bases: [base.yaml]\n" + one("b"), "base.yaml": one("a")}, want: "a b"},
		"Windows line ends":   {files: files{"helmfile.yaml.gotmpl": "values: [{n: a}]\r\n---\r\n" + one("{{ .Values.n }}")}, want: "a"},
		"a child with no environment": {
			files: files{"helmfile.yaml": live + "helmfiles: [a.yaml]\n" + one("top"), "a.yaml": one("a")}, environment: "live", want: "top", skipped: "a.yaml",
		},
		"a child with another environment": {
			files:       files{"helmfile.yaml": live + "helmfiles: [a.yaml.gotmpl]\n" + one("top"), "a.yaml.gotmpl": "environments: {test: {}}\n---\n{{ .Values.absent }}"},
			environment: "live", want: "top", skipped: "a.yaml.gotmpl",
		},
		"values stand in for an environment": {
			files: files{"helmfile.yaml": live + "helmfiles: [{path: a.yaml, values: [{k: v}]}]", "a.yaml": one("a")}, environment: "live", want: "a",
		},
		"an absent child":       {files: files{"helmfile.yaml": "missingFileHandler: Warn\nhelmfiles: [a.yaml]\n" + one("top")}, want: "top", skipped: "a.yaml"},
		"an empty child":        {files: files{"helmfile.yaml": "helmfiles: [a.yaml]\n" + one("top"), "a.yaml": "\n"}, want: "top", skipped: "a.yaml"},
		"empty state values":    {files: files{"helmfile.yaml": "values: [v.yaml]\n" + one("top"), "v.yaml": ""}, want: "top", skipped: "v.yaml"},
		"commented-out content": {files: files{"helmfile.yaml": "values: [v.yaml]\n" + one("top"), "v.yaml": "# none"}, want: "top"},
	} {
		t.Run(name, func(t *testing.T) {
			stack := mustRead(t, c.files, Options{Environment: c.environment})
			if got := show(stack, func(r *Release) string { return r.Name }); got != c.want {
				t.Errorf("got the releases %q, want %q", got, c.want)
			}
			if got := strings.Join(stack.Skipped, " "); got != c.skipped {
				t.Errorf("skipped %q, want %q", got, c.skipped)
			}
		})
	}
}

func TestErrorsSayWhere(t *testing.T) {
	plain := func(text string) files { return files{"helmfile.yaml": text} }
	template := func(text string) files { return files{"helmfile.yaml.gotmpl": text} }
	second := func(fields string) files {
		return plain("releases:\n- {name: a, chart: ./c}\n- {name: b, chart: ./c, " + fields + "}")
	}
	for want, f := range map[string]files{
		"there is no helmfile.yaml":                                                            {},
		"both helmfile.yaml and helmfile.d are here":                                           {"helmfile.yaml": "", "helmfile.d/a.yaml": ""},
		"helmfile.yaml:3: hull does not know the field wiat":                                   second("wiat: true"),
		"helmfile.yaml:4: hull does not know the field relases":                                plain("values: []\n\n---\nrelases: []"),
		"helmfile.yaml:2: hull does not know the field selector":                               plain("helmfiles:\n- {path: a.yaml, selector: []}"),
		"helmfile.yaml:3: this field takes a whole number":                                     second("timeout: soon"),
		"only a file that ends in .gotmpl is a template":                                       plain("releases:\n{{ range .Values.apps }}\n- name: a"),
		"helmfile.yaml.gotmpl:4:":                                                              template("values: []\n---\n\nnamespace: {{ .Values.absent }}"),
		`helmfile.yaml.gotmpl:2: function "nonsense" not defined`:                              template("\n{{ nonsense }}"),
		"base.yaml:1: hull does not know the field x":                                          {"helmfile.yaml": "bases: [base.yaml]", "base.yaml": "x: 1"},
		"base.yaml is a base, and may have no bases":                                           {"helmfile.yaml": "bases: [base.yaml]", "base.yaml": "bases: [helmfile.yaml]"},
		"helmfile.yaml: bases: helmfile.yaml must match exactly one file, other than this one": plain("bases: [helmfile.yaml]"),
		"helmfile.yaml: helmfiles include each other in a cycle":                               plain("helmfiles: [helmfile.yaml]"),
		"helmfile.yaml: helmfiles: a.yaml does not exist":                                      plain("helmfiles: [a.yaml]"),
		"helmfile.yaml: v.yaml:2: a map is expected here":                                      {"helmfile.yaml": "values: [v.yaml]", "v.yaml": "\n- a"},
		"helmfile.yaml: an entry of values is neither a path nor a map":                        plain("values: [1]"),
		"helmfile.yaml: mergeStrategy is override or fallback":                                 plain("environments: {default: {mergeStrategy: deep}}"),
		"helmfile.yaml: s.yaml is not encrypted with SOPS":                                     {"helmfile.yaml": "environments: {default: {secrets: [s.yaml]}}", "s.yaml": "a: b"},
		"hull does not read remote files such as s3://bucket/v.yaml;":                          plain("values: ['s3://user:password@bucket/v.yaml']"),
		"hull does not read HCL":                                                               plain("values: [v.hcl]"),
		"helmfile.yaml:2: release a: a release needs a name and a chart":                       plain("releases:\n- name: a"),
		`helmfile.yaml:3: release b: the template "x" does not exist`:                          second("inherit: [{template: x}]"),
		`the template "x" does not exist, or inherits from itself`:                             plain("templates: {x: {inherit: [{template: x}]}}\nreleases: [{inherit: [{template: x}]}]"),
		`valuesTemplate, and not "needs"`:                                                      plain("templates: {x: {}}\nreleases: [{inherit: [{template: x, except: [needs]}]}]"),
		"helmfile.yaml:3: release b: its fields refer to each other":                           second("version: '{{ .Release.Version }}1'"),
		"helmfile.yaml:3: release b: the condition a.on does not end in":                       second("condition: a.on"),
		"helmfile.yaml:3: release b: the condition a.enabled names no map":                     second("condition: a.enabled"),
		"the condition day.wall.enabled names no map":                                          plain("values: [{day: 2001-01-01}]\nreleases: [{name: a, chart: ./c, condition: day.wall.enabled}]"),
		"helmfile.yaml:3: release b: v.yaml does not exist":                                    second("values: [v.yaml]"),
		"helmfile.yaml:3: release b: an entry of secrets must be the path":                     second("secrets: [{a: b}]"),
	} {
		t.Run(want, func(t *testing.T) {
			t.Chdir(f.Write(t))
			checkError(t, open(t, Options{Machine: newMachine()}), want)
		})
	}
}

func TestAnErrorQuotesNoValue(t *testing.T) {
	_, err := read(t, files{"helmfile.yaml": "releases: [{timeout: hunter2}]"}, Options{})
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got the error %v", err)
	}
}

func TestPlaces(t *testing.T) {
	const web = "releases: [{name: web, chart: ./c, namespace: own}]\n"
	const twoParts = "environments: {default: {kubeContext: first}}\n---\n"
	for name, c := range map[string]struct {
		text      string
		options   Options
		variables Variables
		// want is the place, and then the alternative.
		want, warning string
	}{
		"its own":            {text: web, want: "/own /own"},
		"the file's":         {text: "namespace: all\nkubeContext: east\n" + web, want: "east/all east/all"},
		"flags":              {text: web, options: Options{Namespace: "flag", KubeContext: "east"}, want: "east/flag east/flag"},
		"variables":          {text: web, variables: Variables{Namespace: "var", KubeContext: "east"}, want: "east/var /own"},
		"a flag beats those": {text: web, options: Options{Namespace: "flag"}, variables: Variables{Namespace: "var"}, want: "/flag /flag"},
		"a variable in a template": {
			text: "releases: [{name: web, chart: ./c, namespace: '{{ .Namespace }}'}]", variables: Variables{Namespace: "var"}, want: "/var /",
		},
		"the later part's context":   {text: twoParts + "environments: {default: {kubeContext: second}}\n" + web, want: "second/own first/own"},
		"a part with no context":     {text: twoParts + "environments: {default: {}}\n" + web, want: "first/own first/own", warning: "hull keeps to first"},
		"helmDefaults beat a part's": {text: twoParts + "helmDefaults: {kubeContext: east}\n" + web, want: "east/own east/own"},
	} {
		t.Run(name, func(t *testing.T) {
			warnings := ""
			c.options.Machine = &Machine{Warn: func(text string) { warnings += text }}
			c.options.Follow(c.variables)
			got := show(mustRead(t, files{"helmfile.yaml.gotmpl": c.text}, c.options), func(r *Release) string {
				return fmt.Sprintf("%s/%s %s/%s", r.Context(), r.Namespace, r.Alternative.Context, r.Alternative.Namespace)
			})
			if got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
			if !strings.Contains(warnings, c.warning) || (warnings == "") != (c.warning == "") {
				t.Errorf("got the warnings %q, want %q", warnings, c.warning)
			}
		})
	}

	_, err := read(t, files{"helmfile.yaml": "namespace: all"}, Options{Namespace: "flag"})
	checkError(t, err, "helmfile.yaml sets the namespace or the context of all its releases")
}

func TestReadVariables(t *testing.T) {
	from := func(set map[string]string) (Variables, error) {
		return ReadVariables(func(name string) string { return set[strings.TrimPrefix(name, "HELMFILE_")] })
	}
	got, err := from(map[string]string{"ENVIRONMENT": "live", "EXPERIMENTAL": "a,explicit-selector-inheritance", "DISABLE_INSECURE_FEATURES": "1", "RENDER_YAML": "1"})
	if want := (Variables{Environment: "live", ExplicitSelectors: true, NoInsecureFunctions: true}); err != nil || got != want {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
	_, err = from(map[string]string{"GO_YAML_V3": "false"})
	checkError(t, err, "asks for YAML 1.1")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
