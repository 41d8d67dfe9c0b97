package pack

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/values"
)

const head = "apiVersion: hull/v1\nname: web\nversion: 1.0.0\n"

// files become the working directory. Text that starts with "-> " is a symbolic link.
type files map[string]string

func (f files) write(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range f {
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		if target, link := strings.CutPrefix(text, "-> "); err == nil && link {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(text), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func load(dir string) (*Package, error) {
	at, err := fetch.Local(dir)
	if err != nil {
		return nil, err
	}
	return Load(at)
}

func (f files) compose(t *testing.T, choice Choice) (*Content, error) {
	t.Helper()
	f.write(t)
	p, err := load("./web")
	if err != nil {
		return nil, err
	}
	return p.Compose(t.Context(), choice)
}

func set(arg string) Choice {
	return Choice{Overrides: []values.Override{{Flag: values.Set, Arg: arg}}}
}

func TestValues(t *testing.T) {
	const ab = head + "layers: [{name: a, source: ../a}, {name: x, alias: b, source: ../b}]"
	for name, tc := range map[string]struct {
		files  files
		choice Choice
		want   string
	}{
		"weakest to strongest": {files{
			"web/hull.yaml": head + `layers: [{name: base, source: '../a'}]
environments:
  parent: {profile: p, valueFiles: [one.yaml], values: {f: parent, g: parent, h: parent, gone: 1}}
  child: {inherits: parent, valueFiles: [two.yaml], values: {g: child, h: child, gone: null}}`,
			"a/hull.yaml": head, "a/values.yaml": "{a: layer, b: layer}", "web/values.yaml": "{b: root, c: root, gone: 1}",
			"web/profiles/p.yml": "{c: profile, d: profile}", "web/one.yaml": "{d: one, e: one}", "one.yaml": "d: wrong",
			"two.yaml": "{e: two, f: two}",
		}, Choice{Environment: "child", Overrides: set("h=set").Overrides},
			`{"a":"layer","b":"root","c":"profile","d":"one","e":"two","f":"parent","g":"child","h":"set"}`},
		"the profile beats the environment's, and a directory beats a file": {files{
			"web/hull.yaml": head + "environments: {e: {profile: absent}}", "web/profiles/p.yaml": "a: file", "web/profiles/p/values.yaml": "a: dir",
		}, Choice{Environment: "e", Profile: "p"}, `{"a":"dir"}`},
		"depth first": {files{
			"web/hull.yaml": ab, "a/hull.yaml": head, "b/hull.yaml": head + "layers: [{name: c, source: c}]", "b/c/hull.yaml": head,
			"a/values.yaml": "{k: a, l: a, m: a}", "b/c/values.yaml": "{l: c, m: c, o: c}", "b/values.yaml": "{m: b, layers: {c: {o: b}}}",
			"web/values.yaml": "{k: null, declared: null}",
		}, Choice{}, `{"declared":null,"l":"c","m":"b","o":"b"}`},
		"pins": {files{
			"web/hull.yaml": ab, "a/hull.yaml": head, "b/hull.yaml": head, "a/values.yaml": `{"!own": a}`,
			"b/values.yaml":   "{m: {pin: b, plain: b}, own: b}",
			"web/values.yaml": `{m: {pin: root}, layers: {a: {m: {"!pin": a, plain: a}, "!set": a}, b: {alias: b}}}`,
		}, set("set=flag"), `{"alias":"b","m":{"pin":"a","plain":"b"},"own":"b","set":"flag"}`},
		"conditions see the command line and the declaring package": {files{
			"web/hull.yaml":   head + "layers: [{name: a, source: 'file://../a', condition: use.a}, {name: r, source: 'oci://host/r', condition: no}]",
			"web/values.yaml": "use: {a: false}", "a/hull.yaml": head + "layers: [{name: b, source: ../b, tags: [b]}]",
			"a/values.yaml": "tags: {b: yes}",
			"b/hull.yaml":   head, "b/values.yaml": "b: 1",
		}, set("use.a=true"), `{"b":1,"tags":{"b":"yes"},"use":{"a":true}}`},
		"values.yml": {files{"web/hull.yaml": head, "web/values.yml": "a: 1"}, Choice{}, `{"a":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			content, err := tc.files.compose(t, tc.choice)
			if err != nil {
				t.Fatal(err)
			}
			if got := content.Values.String(); got != tc.want {
				t.Errorf("got  %s\nwant %s", got, tc.want)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	for _, tc := range []struct {
		manifest string
		choice   Choice
		want     string
	}{
		{"", Choice{}, "web/hull.yaml: must hold one map"},
		{"apiVersion: v2", Choice{}, "web/hull.yaml:1: apiVersion must be hull/v1"},
		{"apiVersion: hull/v1\nname: web", Choice{}, "version is required"},
		{"apiVersion: hull/v1\nname: Web\nversion: 1", Choice{}, `hull.yaml:2: the name "Web"`},
		{head + "type: chart", Choice{}, "hull.yaml:4: type must be"},
		{head + "kubeVersion: new", Choice{}, "hull.yaml:4: kubeVersion must be"},
		{head + "layers: {a: b}", Choice{}, "layers must be a list, not a map"},
		{head + "layers: [{name: a}]", Choice{}, "source is required"},
		{head + "layers: [{name: a, source: a}, {name: a, source: b}]", Choice{}, "give one an alias"},
		{head + "layer: []", Choice{}, `hull.yaml:4: unknown field "layer" in hull.yaml; the nearest known one is layers`},
		{head + "immutable: []", Choice{}, `unknown field "immutable" in hull.yaml; the known ones are annotations, `},
		{head + "layers: [{name: base, source: 'absent'}]", Choice{}, "hull.yaml:4: layer base: web/absent is not a hull package"},
		{head + "layers: [{name: base, source: '../web'}]", Choice{}, "layers form a cycle: web → web"},
		{head + "layers: [{name: base, source: 'git::host:repo'}]", Choice{}, "hull.yaml:4: the source of base: it is remote"},
		{head, Choice{Profile: "q"}, `unknown profile "q"; the package has p`},
		{head, Choice{Profile: "../values"}, "not a path"},
		{head, Choice{Profile: ".."}, "not a path"},
		{head, Choice{Environment: "e"}, `unknown environment "e"`},
		{head + "environments: {e: {inherits: f}, f: {inherits: e}}", Choice{Environment: "e"}, "cycle: e → f → e"},
		{head + "environments: {e: {valueFiles: [absent.yaml]}}", Choice{Environment: "e"}, "absent.yaml: file does not exist"},
	} {
		_, err := files{"web/hull.yaml": tc.manifest, "web/values.yaml": "", "web/profiles/p.yaml": ""}.compose(t, tc.choice)
		if err == nil || !strings.Contains(err.Error(), tc.want) || errors.Is(err, ErrNotPackage) {
			t.Errorf("%s\ngot %v, want %s", tc.manifest, err, tc.want)
		}
	}
	if _, err := load("."); !errors.Is(err, ErrNotPackage) {
		t.Errorf("got %v, want ErrNotPackage", err)
	}
	if _, err := (files{"web/hull.yaml": head, "web/crds/a.yaml": strings.Repeat(" ", document.MaxFileSize+1)}).compose(t,
		Choice{}); err == nil {
		t.Error("a file over the limit was read")
	}
}

func TestMetadata(t *testing.T) {
	files{"hull.yaml": `{apiVersion: hull/v1, name: "@shop/web.v2", version: 1.0, appVersion: 4.10, type: library,
kubeVersion: ">=1.30 <1.32", environments: {a: {namespace: x, cluster: c}, b: {inherits: a, namespace: y}}}`}.write(t)
	p, err := load(".")
	if err != nil {
		t.Fatal(err)
	}
	env, _ := p.Environment("b")
	got := fmt.Sprintln(p.ReleaseName(), p.Version, p.AppVersion, env.Namespace, env.Cluster, p.CheckInstallable() != nil)
	if want := "shop-web-v2 1.0 4.10 y c true\n"; got != want {
		t.Errorf("got %swant %s", got, want)
	}
	for version, fits := range map[string]bool{"v1.30.0-eks-1": true, "v1.31.2+k3s1": true, "v1.32.0-gke.1": false, "v1.29.9": false} {
		if err := p.CheckKubeVersion(version); (err == nil) != fits {
			t.Errorf("%s: %v", version, err)
		}
	}
}

func TestRequires(t *testing.T) {
	content, err := files{
		"web/hull.yaml":   head + "requires: [{name: db, alias: pg, source: ../db}, {name: off, source: x, enabled: no}, {name: far, source: 'oci://host/x'}]",
		"web/values.yaml": "requires: {pg: {size: 1}}", "db/hull.yaml": head,
	}.compose(t, set("requires.pg.user=me"))
	if err != nil || len(content.Requires) != 2 || len(content.Values.Fields) != 0 {
		t.Fatalf("got %v, %v", content, err)
	}
	db, far := content.Requires[0], content.Requires[1]
	if _, err := Load(db.Location); err != nil || db.Name != "db" || db.Values.String() != `{"size":1,"user":"me"}` {
		t.Errorf("got %s with %s, %v", db.Name, db.Values, err)
	}
	if _, err := Load(far.Location); err == nil || !strings.Contains(err.Error(), "it is remote") {
		t.Errorf("got %v for a remote source", err)
	}
}

func TestFiles(t *testing.T) {
	content, err := files{
		"web/hull.yaml": head + "layers: [{name: base, source: '../a'}]", "a/hull.yaml": head, "outside": "secret",
		"a/templates/_p.yaml": "", "web/templates/_p.yaml": "", "a/templates/x.yaml": "", "a/templates/x/y.yml": "",
		"web/templates/x.yaml": "", "web/templates/x.txt": "",
		"a/files/both": "layer", "a/files/only": "layer", "web/files/both": "root",
		"web/files/in": "-> both", "web/files/out": "-> ../../outside", "web/up": "-> ..", "web/files/dangling": "-> ../../absent",
	}.compose(t, Choice{})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range append(content.Templates, content.Partials...) {
		got = append(got, f.Name)
	}
	names, err := content.FileNames()
	if want := "[web/templates/x.yaml a/templates/x/y.yml a/templates/_p.yaml web/templates/_p.yaml] [files/both files/in files/only] <nil>"; fmt.Sprint(got, names, err) != want {
		t.Errorf("got %v %v %v", got, names, err)
	}
	for name, want := range map[string]string{"files/both": "root", "files/only": "layer", "files/in": "root", "absent": "", "files": ""} {
		if data, found, err := content.ReadFile(name); err != nil || string(data) != want || found != (want != "") {
			t.Errorf("%s: got %q, %v", name, data, err)
		}
	}
	for _, name := range []string{"files/out", "up/outside", "files/dangling", "../outside"} {
		if _, _, err := content.ReadFile(name); !errors.Is(err, errLeaves) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestConfinedPackageReadsNothingOutside(t *testing.T) {
	for name, tree := range map[string]files{
		"layer":        {"root/web/hull.yaml": head + "layers: [{name: base, source: '../../out'}]"},
		"linked layer": {"root/web/hull.yaml": head + "layers: [{name: base, source: 'a'}]", "root/web/a": "-> ../../out"},
		"package":      {"root/web": "-> ../out"},
		"values":       {"root/web/hull.yaml": head, "root/web/values.yaml": "-> ../../out/values.yaml"},
		"template":     {"root/web/hull.yaml": head, "root/web/templates/a.yaml": "-> ../../../out/values.yaml"},
		"value file":   {"root/web/hull.yaml": head + "environments: {e: {valueFiles: [out/values.yaml]}}"},
	} {
		t.Run(name, func(t *testing.T) {
			tree["out/hull.yaml"], tree["out/values.yaml"] = head, "a: 1"
			tree.write(t)
			root, err := os.OpenRoot("root")
			if err != nil {
				t.Fatal(err)
			}
			defer root.Close()
			p, err := Load(fetch.Location{FS: root.FS(), Dir: "web", Name: "web"})
			if err == nil {
				_, err = p.Compose(t.Context(), Choice{Environment: strings.Join(p.Environments(), "")})
			}
			if err == nil {
				t.Error("the package was read")
			}
		})
	}
}
