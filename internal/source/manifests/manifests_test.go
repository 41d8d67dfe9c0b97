package manifests_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sandbox/sourcetest"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/manifests"
)

type files = sourcetest.Files

func configMap(name string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n"
}

func render(t *testing.T, at fetch.Location) (*source.Rendered, error) {
	src, err := manifests.Load(at)
	if err != nil {
		return nil, err
	}
	return src.Render(t.Context(), source.Input{})
}

// places returns the folder app of the files, as one of this machine and as one of a checkout that is not trusted.
func places(t *testing.T, f files) []fetch.Location {
	dir := f.Write(t)
	t.Chdir(dir)
	local, err := fetch.Local("app")
	if err != nil {
		t.Fatal(err)
	}
	return []fetch.Location{local, {FS: os.DirFS(dir), Dir: "app", Name: "app"}}
}

func TestReadsAsKubectl(t *testing.T) {
	const one = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "one"}}`
	two := strings.Replace(one, "one", "two", 1)
	block := configMap("a") + "data:\n  text: |\n    é\n    last"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(block, "\n", "\r\n"))
	for name, text := range map[string]string{
		"merge keys":          configMap("a") + "x: &x {a: merged, b: merged}\ndata: {a: own, <<: *x, b: own}\n",
		"keys of YAML 1.1":    configMap("a") + "data: {on: a, N: b, 0x10: c, 010: d, 1.50: e, 'off': f}\n",
		"values of YAML 1.1":  configMap("a") + "x: [yes, Off, 0644, 1_000, 1e3, 12:30, 2001-02-03, !Ref 1, !!binary aGk=]\n",
		"repeated key":        configMap("a") + "data: {a: first, a: last}\n",
		"block at the end":    block,
		"UTF-16 and CRLF":     utf16,
		"JSON objects":        one + two + "\n",
		"JSON and then YAML":  one + "\n---\n" + block,
		"separators":          "---\n" + block + "\n---#note\n# nothing\n--- \n" + configMap("b") + "...\n",
		"files run together":  "\ufeff" + configMap("a") + "---\n\ufeff" + configMap("b"),
		"lists in a stream":   `{"apiVersion": "v1", "kind": "List", "items": [` + one + `]}` + two,
		"typed list":          "apiVersion: v1\nkind: ConfigMapList\nitems: [{metadata: {name: a}, data: {y: b}}]",
		"typed list, no item": "apiVersion: v1\nkind: ConfigMapList\nitems:\n---\n" + configMap("a"),
	} {
		t.Run(name, func(t *testing.T) {
			want := files{"f.yaml": text}.Kubectl(t, "patch", "--local", "-f", "f.yaml", "--type=merge", "-p={}", "-o=json")
			src, err := manifests.FromText("stdin", []byte(text))
			if err != nil {
				t.Fatal(err)
			}
			rendered, _ := src.Render(t.Context(), source.Input{})
			if got := sourcetest.List(rendered.Objects); !document.Equal(got, want) {
				t.Errorf("got %s, but kubectl reads %s", got, want)
			}
		})
	}
}

func TestRepeatedKeyIsAWarning(t *testing.T) {
	rendered, err := render(t, places(t, files{"app/a.yaml": configMap("a") + "data:\n  a: x\n  a: y\n"})[0])
	if err != nil || fmt.Sprint(rendered.Warnings) != `[app/a.yaml:6: the key "a" is repeated from line 5; the last value counts]` {
		t.Errorf("got %v, %v", rendered, err)
	}
}

// aliases stand for nine to the power of levels values.
func aliases(levels int) string {
	text := "a0: &a0 x\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return text
}

func TestRefusals(t *testing.T) {
	const k, tooMany, empty = "app/kustomization.yaml", `:\d+: aliases expand to more than the limit`, " is empty, perhaps because the command"
	const plugin = "apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: p}\n"
	bomb := configMap("a") + aliases(10)
	quote := func(text string) string { return document.NewString(text).String() }
	using := func(kustomization, text string) files { return files{k: kustomization, "app/f.yaml": text} }
	doubling := strings.Repeat("- {op: copy, from: /metadata, path: /metadata/a}\n- {op: copy, from: /metadata, path: /metadata/b}\n", 30)
	for name, c := range map[string]struct {
		files files
		want  string
	}{
		"line end":          {files{"app/a.yaml": configMap("a"), "app/f.yaml": " \r\n"}, "app/f.yaml" + empty},
		"byte order mark":   {files{"app/a.yaml": configMap("a"), "app/f.json": "\ufeff"}, "app/f.json" + empty},
		"blank resource":    {using("resources: [f.yaml]", "\xff\xfe"), "app/f.yaml" + empty},
		"blank patch":       {using("patches: [{path: f.yaml}]", "\n"), "app/f.yaml" + empty},
		"blank base":        {files{k: "resources: [../base]", "base/kustomization.yaml": "\n"}, " base/kustomization.yaml" + empty},
		"resource":          {using("resources: [f.yaml]", bomb), "app/f.yaml" + tooMany},
		"later document":    {using("resources: [f.yaml]", configMap("b")+"---#\n"+bomb), "app/f.yaml" + tooMany},
		"behind a fault":    {using("resources: [f.yaml]", "{a: b}\n{c: d}\n---\n"+bomb), "app/f.yaml:2: invalid YAML"},
		"resource and data": {using("{Resources: [./f.yaml], configMapGenerator: [{name: c, files: [f.yaml]}]}", bomb), "app/f.yaml" + tooMany},
		"patch file":        {using("patchesStrategicMerge: [f.yaml]", bomb), "app/f.yaml" + tooMany},
		"inline patch":      {files{k: "patches:\n- patch: " + quote(bomb)}, "kustomization.yaml:2: its text" + tooMany},
		"inline merge":      {files{k: "patchesStrategicMerge: [" + quote(bomb) + "]"}, "its text" + tooMany},
		"plugin's patch":    {using("transformers: [f.yaml]", plugin+"patch: "+quote(bomb)), "f.yaml:4: its text" + tooMany},
		"inline plugin":     {files{k: "transformers: [" + quote(plugin+"patch: "+quote(bomb)) + "]"}, "its text" + tooMany},
		"component":         {files{k: "components: [c]", "app/c/Kustomization": "kind: Component\n" + aliases(10)}, "app/c/Kustomization" + tooMany},
		"kustomization":     {files{k: aliases(10)}, k + tooMany},
		"configuration":     {using("configurations: [f.yaml]", aliases(10)), "app/f.yaml" + tooMany},
		"deep":              {using("resources: [f.yaml]", "a: "+strings.Repeat("[", 600)+strings.Repeat("]", 600)), "app/f.yaml:1: nested deeper"},
		"large":             {using("resources: [f.yaml]", strings.Repeat("#", 9<<20)), "app/f.yaml: larger than the limit of 8 MiB"},
		"large data":        {using("secretGenerator: [{name: s, files: [f.yaml]}]", strings.Repeat("#", 9<<20)), "limit of 8 MiB"},
		"dense":             {using("resources: [f.yaml]", "["+strings.Repeat("0,", 800_000)+"]"), "app/f.yaml: holds more than the limit"},
		"aliases that add up": {
			files{k: "resources: [f.yaml, g.yaml]", "app/f.yaml": configMap("f") + aliases(5), "app/g.yaml": configMap("g") + aliases(5)},
			"app/g.yaml: with this file, .* limit of 100000",
		},
		"values that add up": {
			using("secretGenerator: [{name: s, files: [a=f.yaml, b=f.yaml, c=f.yaml, d=f.yaml, e=f.yaml, f=f.yaml]}]", strings.Repeat("#", 8<<20)),
			"app/f.yaml: with this file, .* limit of 750000",
		},
		"JSON objects":       {using("resources: [f.yaml]", `{"a": 1} {"b": 2}`), "app/f.yaml: kustomize would read only 1 of its 2"},
		"CR as line end":     {using("resources: [f.yaml]", "a: 1\r---\rb: 2\r"), "app/f.yaml: kustomize would read only 1 of its 2"},
		"copies that double": {using("{resources: [f.yaml], patches: [{target: {name: a}, patch: "+quote(doubling)+"}]}", configMap("a")), "exceeding the limit"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, at := range places(t, c.files) {
				if _, err := render(t, at); err == nil || !regexp.MustCompile(c.want).MatchString(err.Error()) {
					t.Errorf("got %v, want %s", err, c.want)
				}
			}
		})
	}
}

// The address has no host, so not even a broken guard could reach one.
func TestUntrustedHasNoRemotePart(t *testing.T) {
	for _, text := range []string{
		"resources: ['file:///none']", "patches: [{Path: 'file:///none'}]", "secretGenerator: [{name: s, env: 'file:///none'}]",
		`transformers: ["{apiVersion: builtin, kind: PatchTransformer, metadata: {name: p}, path: 'file:///none'}"]`,
	} {
		if _, err := render(t, places(t, files{"app/kustomization.yaml": text})[1]); !strings.Contains(fmt.Sprint(err), "remote resources") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestKustomizationBuildsAsKubectl(t *testing.T) {
	f := files{
		"app/kustomization.yaml": `
resources: [../base]
commonAnnotations: {path: "https://example.test/{"}
generators: [sub/generator.yaml]
configMapGenerator: [{name: data, files: [empty, key=a.yaml, binary], envs: [empty.env], literals: ["t={{ x }"]}]
patches: [{target: {name: a}, patch: '[{"op":"add","path":"/data","value":{"a":"url=https://example.test"}}]'}]`,
		"app/sub/generator.yaml": "{apiVersion: builtin, kind: ConfigMapGenerator, metadata: {name: more}, files: [template]}",
		"app/empty":              "", "app/empty.env": "\n", "app/a.yaml": aliases(10), "app/binary": "\x00\xff", "app/template": "{{ a }}: [",
		"base/kustomization.yaml": "resources: [a.yaml, later.yaml]", "base/a.yaml": configMap("a"), "base/later.yaml": "# Nothing yet.",
	}
	want := f.Kubectl(t, "kustomize", "app")
	for _, at := range places(t, f) {
		rendered, err := render(t, at)
		if err != nil {
			t.Fatal(err)
		}
		for _, o := range rendered.Objects {
			if !strings.Contains(want.String(), o.String()) || len(want.Items) != len(rendered.Objects) {
				t.Errorf("got %s, but kubectl builds %s", o.Node, want)
			}
		}
	}
}

func TestAnyFolderName(t *testing.T) {
	for _, name := range []string{"_base", "app (copy)", "Kustomization", "a..b", "github.com/a/b", "日本"} {
		t.Chdir(files{filepath.Join(name, "kustomization.yaml"): "configMapGenerator: [{name: c}]"}.Write(t))
		at, _ := fetch.Local(name)
		for _, namespace := range []string{"", "shop"} {
			src, err := manifests.Load(at)
			if err == nil {
				_, err = manifests.InHelmfile(src, manifests.Helmfile{Namespace: namespace}).Render(t.Context(), source.Input{})
			}
			if err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}
