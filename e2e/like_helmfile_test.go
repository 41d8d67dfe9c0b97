package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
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
			d := drawer{rand.New(rand.NewPCG(uint64(seed), 0))}
			files := d.files()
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
		})
	}
}

func sortedDocuments(t *testing.T, text string) string {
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
	text := "- name: " + name + "\n  " + d.one("inherit: [{template: base}]", "inherit: [{template: more, except: [values]}]",
		"chart: ./app") + "\n"
	for _, field := range []string{
		"namespace: " + d.one("shop", "\"{{`{{ .Release.Name }}`}}\""), "labels: {tier: " + d.one("a", "b") + "}",
		"values: [" + d.one("plain.yaml", "v*.gotmpl", d.values(), "{size: {{ .Values.size | quote }}}", "{{ .Values.deep | toJson }}") + "]",
		"valuesTemplate: [{who: \"{{`{{ .Release.Name }}`}}\"}]",
		"set: [{name: deep.a, value: " + d.one("3", "'a,b{c}'", "true") + "}, {name: items, values: [x, 1]}, {name: file, file: plain.yaml}]",
		"setString: [{name: size, value: 12}]",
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
			d.maybe("bases: [defaults.yaml]\n") + d.maybe("helmfiles: [{path: child.yaml.gotmpl, values: ["+d.one("default.yaml",
			"{{ toJson .Values }}")+"]}]\n") +
			templates + "releases:\n" + d.release("one0") + d.release("one1") + d.release("one2"),
	}
}
