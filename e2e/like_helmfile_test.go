package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sandbox"
)

var helmfileDraws = flag.Int("helmfile.draws", 12, "how many helmfiles TestLikeHelmfile draws")

// TestLikeHelmfile holds list and template to helmfile's own, over files that are drawn from its features.
func TestLikeHelmfile(t *testing.T) {
	t.Parallel()
	tools, err := sandbox.Tools(t.Context(), "stories")
	if err != nil {
		t.Fatal(err)
	}
	for seed := range *helmfileDraws {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			term := newTerminal(t)
			term.env = append(term.env, "HELMFILE_UPGRADE_NOTICE_DISABLED=1", "TAG=1.20")
			path := []string{term.cluster.Bin, tools, os.Getenv("PATH")} // helmfile runs kustomize.
			term.env = append(term.env, "PATH="+strings.Join(path, string(os.PathListSeparator)))
			d := drawer{rand.New(rand.NewPCG(uint64(seed), 0))}
			files := d.files()
			maps.Copy(files, d.wrappedFiles())
			for name, text := range files {
				term.write(name, text)
			}
			flags := strings.Fields(d.one("",
				"-e live") + d.maybe(" --state-values-set size=set,deep.list[1]=9") + d.maybe(" -l tier=a -l name=one0"))
			for _, command := range [][]string{{"list", "--output", "json"}, {"template"}} {
				args := slices.Concat(command, flags)
				theirs, err := term.command(tools+"/helmfile", append([]string{"-q"}, args...)...).Output()
				term.check(err)
				ours := term.run("hull", append([]string{"stack"}, args...)...)
				if want, got := sortedDocuments(t, string(theirs)), sortedDocuments(t, ours); got != want || len(want) < 10 {
					t.Errorf("%v gives\n%s\nand helmfile\n%s\nfor\n%s", args, got, want, files["helmfile.yaml.gotmpl"])
				}
			}
			compareFolders(term, tools, append(flags, strings.Fields(d.maybe("--include-crds"))...),
				d.one("", "{{ .OutputDir }}/{{ .Environment.Name }}/{{ .Release.Namespace }}/{{ .Release.Name }}"))
		})
	}
}

// compareFolders holds the files of template --output-dir to helmfile's.
func compareFolders(term *terminal, tools string, flags []string, layout string) {
	args := func(dir string) []string {
		return append([]string{"template", "--output-dir", dir, "--output-dir-template", layout}, flags...)
	}
	term.run(tools+"/helmfile", args("theirs")...)
	term.run("hull", append([]string{"stack"}, args("ours")...)...)
	read := func(dir string) map[string]string {
		files, folder := map[string]string{}, os.DirFS(filepath.Join(term.dir, dir))
		term.check(fs.WalkDir(folder, ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			if name == ".hull-output" {
				return nil
			}
			text, err := fs.ReadFile(folder, name)
			files[name] = sortedDocuments(term.t, string(text))
			return err
		}))
		return files
	}
	if want, got := read("theirs"), read("ours"); !maps.Equal(got, want) || len(want) == 0 {
		term.t.Errorf("%v writes\n%v\nand helmfile\n%v", args("ours"), got, want)
	}
}

func sortedDocuments(t testing.TB, text string) string {
	documents, err := document.ParseYAML("output", []byte(text), document.Options{})
	if err != nil {
		t.Fatal(err, text)
	}
	var lines []string
	for _, d := range documents {
		if !d.IsZero() {
			lines = append(lines, d.String())
		}
	}
	return strings.Join(slices.Sorted(slices.Values(lines)), "\n")
}

type drawer struct{ *rand.Rand }

func (d drawer) one(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d drawer) maybe(text string) string { return d.one("", text) }

// values always has the keys that templates read.
func (d drawer) values() string {
	scalar := func() string { return d.one("small", "1.10", "0", `""`, "false", "yes", "'007'", "1000000", "0x10") }
	return fmt.Sprintf("{size: %s, queue: {enabled: %s}, deep: {list: [%s, 2], %s: %s}}",
		scalar(), d.one("true", "false"), scalar(), d.one("a", "b"), d.one(scalar(), "null", "{c: d}"))
}

func (d drawer) release(name string) string {
	text := "- name: " + name + "\n  " + d.one("inherit: [{template: base}]", "inherit: {template: more}",
		"inherit: [{template: more, except: [values]}]",
		"chart: ./app") + "\n"
	for _, field := range []string{
		"namespace: " + d.one("shop", "\"{{`{{ .Release.Name }}`}}\""), "labels: {tier: " + d.one("a", "b") + "}",
		"values: [" + d.one("plain.yaml", "v*.gotmpl", d.values(), "{size: {{ .Values.size | quote }}}", "{{ .Values.deep | toJson }}") + "]",
		"valuesTemplate: [{who: \"{{`{{ .Release.Name }}`}}\"}]",
		"set: [{name: deep.a, value: " + d.one("3", "'a,b{c}'", "true") + "}, {name: items, values: [x, 1]}, {name: file, file: plain.yaml}]",
		"setString: [{name: size, value: 12}]", "trackTimeout: 60\n  trackKinds: [Job]",
	} {
		text += d.maybe("  " + field + "\n")
	}
	if name != "one0" { // One is always there.
		text += d.one("", "", "  condition: queue.enabled\n", "  installed: false\n",
			"  installedTemplate: \"{{`{{ .Values.queue.enabled }}`}}\"\n")
	}
	return text
}

func (d drawer) files() map[string]string {
	environments := "environments:\n  default: {values: [default.yaml]}\n  live: {values: [default.yaml, " + d.one("live.yaml.gotmpl",
		d.values()) + "]}\n"
	templates := `templates:
  base: {chart: ./app, labels: {from: base}, missingFileHandler: Warn, values: [values.yaml.gotmpl, "{{` + "`{{ .Release.Name }}`" + `}}.yaml"]}
  more: {inherit: [{template: base}], set: [{name: more, value: "1"}]}
`
	return map[string]string{
		"app/Chart.yaml":         "{apiVersion: v2, name: app, version: 1.0.0}",
		"app/values.yaml":        "size: own\ndeep: {a: own}\n",
		"app/templates/all.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}, namespace: {{ .Release.Namespace }}}\ndata: {values: {{ toJson .Values | quote }}}\n",
		"_helpers.tpl":           `{{ define "who" }}{{ .Release.Name }}-{{ .Environment.Name }}{{ end }}`,
		"default.yaml":           d.values(), "plain.yaml": d.values(), "one1.yaml": d.values(),
		"live.yaml.gotmpl": "size: {{ .Environment.Name }}\nqueue: {enabled: true}\n",
		"values.yaml.gotmpl": `who: {{ include "who" . }}
tag: {{ requiredEnv "TAG" | quote }}
labels: {{ toJson .Release.Labels }}
zone: {{ .Values | get "zone.name" "none" }}{{ getOrNil "zone" .Values | default "" }}
read: {{ readFile "plain.yaml" | fromYaml | setValueAtPath "deep.z" (tpl "{{ .size }}" .Values) | toJson }}
own: {{ toJson .Environment.Values }}
state: {{ toYaml .Values | nindent 2 }}
`,
		"environments.yaml": environments,
		"defaults.yaml":     "helmDefaults: {wait: true}\nvalues: [{from: base}]\ncommonLabels: {team: till}\n",
		"child.yaml.gotmpl": d.maybe("values: ["+d.values()+"]\n---\n") + templates + "releases:\n" + d.release("child"),
		"helmfile.yaml.gotmpl": d.maybe("values: ["+d.values()+", {top: 1}]\n") + d.one(environments, "bases: [environments.yaml]\n") + "---\n" +
			d.maybe("bases: [defaults.yaml]\n") + "helmfiles:\n- {path: wrapped.yaml, values: [default.yaml]}\n" +
			d.maybe("- {path: child.yaml.gotmpl, values: ["+d.one("default.yaml", "{{ toJson .Values }}")+"]}\n") +
			templates + "releases:\n" + d.release("one0") + d.release("one1") + d.release("one2"),
	}
}

// wrappedFiles are those of the releases that helmfile wraps in a chart of its own making.
func (d drawer) wrappedFiles() map[string]string {
	object := func(kind, metadata string) string {
		return "apiVersion: v1\nkind: " + kind + "\nmetadata: {" + metadata + "}\n"
	}
	pod := object("Pod", "name: web") + "spec: {containers: [{name: a, image: 'web:1'}, {name: b, image: db}]}\n"
	place := func() string { return d.maybe(", namespace: shop") + d.maybe(", forceNamespace: forced") }
	releases := "releases:\n- {name: manifests, chart: ./manifests" + place() + "}\n- {name: bare, chart: ./bare" + place() + "}\n"
	releases += "- {name: built, chart: ./built" + place() + ", values: [{images: [{name: db, newTag: early}], nameSuffix: -a}, {" +
		d.maybe("namePrefix: x-, ") + d.maybe("namespace: valued, ") + d.maybe("shared: 1, ") + "images: [" +
		d.one("{name: web, newTag: 2}", "{name: 'web:3'}", "{name: web, newName: 'localhost:5000/web:4'}",
			"{name: web, digest: 'sha256:ab'}",
			"{name: web, newName: db}, {name: db, newTag: '5'}",
			"{name: web, newTag: a}, {name: web, newName: b}") + "]}]}\n"
	releases += "- {name: patched, chart: ./bare" + place() + ", jsonPatches: [{target: {kind: " + d.one("Pod", "Ingress") + "}, " +
		"patch: [{op: replace, path: /spec/containers/0/image, value: new}]}], strategicMergePatches: [" +
		"{apiVersion: v1, kind: Pod, metadata: {name: web, namespace: own}, spec: {containers: [{name: c, image: proxy}]}}]}\n"
	return map[string]string{
		"wrapped.yaml":             releases,
		"built/kustomization.yaml": "resources: [pod.yaml]\n" + d.maybe("namespace: written"),
		"built/pod.yaml":           pod,

		"bare/Chart.yaml":                  "{apiVersion: v2, name: other, version: 1.0.0}",
		"bare/templates/pod.yaml":          strings.Replace(pod, "name: web", "name: web, namespace: own", 1),
		"bare/templates/more.yaml":         object("Service", "name: web") + "---\n" + object("Namespace", "name: made"),
		"bare/templates/hook.yaml":         object("Secret", "name: hook, annotations: {helm.sh/hook: pre-install}"),
		"bare/crds/thing.yaml":             "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}}",
		"bare/charts/sub/Chart.yaml":       "{apiVersion: v2, name: sub, version: 1.0.0}",
		"bare/charts/sub/templates/a.yaml": object("ConfigMap", "name: sub"),
		"manifests/plain.yaml":             object("ConfigMap", "name: plain"+d.maybe(", namespace: own")),
		"manifests/twin.yaml":              object("ConfigMap", "name: replaced"),
		"manifests/twin.yaml.gotmpl":       object("ConfigMap", "name: {{ .Release.Name }}"),
		"manifests/motd.txt":               "hello",
		"manifests/deep/some.yml.gotmpl":   "{{ if .Values.queue.enabled }}" + object("Service", "name: queue") + "{{ end }}",
		"manifests/deep/values.yaml.gotmpl": object("ConfigMap", "name: values") + `data:
  all: {{ toJson .Values | quote }}
  read: {{ readFile "motd.txt" }}
  absent: {{ .Values.absent | default .Environment.Name }}{{ if .Values.absent.deeper }}x{{ end }}
`,
	}
}
