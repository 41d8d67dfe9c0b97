package e2e

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// savings are the ways in which editors and shells leave a file. Some apply only to a format.
var savings = map[string]func(name, text string) string{
	"byte order mark":  func(_, text string) string { return "\ufeff" + text },
	"CRLF":             func(_, text string) string { return windows(text) },
	"UTF-16 LE":        func(_, text string) string { return utf16(unicode.LittleEndian, windows(text)) },
	"UTF-16 BE":        func(_, text string) string { return utf16(unicode.BigEndian, text) },
	"no final newline": func(_, text string) string { return strings.TrimSuffix(text, "\n") },
	"empty lines":      only(".yaml .json .toml .csv", func(text string) string { return "\n" + text + "\n\n" }),
	"document marks":   only(".yaml", func(text string) string { return "# top\n---\n" + text + "---\n" }),
	"end mark":         only(".yaml", withEndMark),
	"semicolons":       only(".csv", strings.NewReplacer(",", ";").Replace),
	"tabs":             only(".csv", strings.NewReplacer(",", "\t").Replace),
	"empty rows":       only(".csv", strings.NewReplacer("\n", "\n,\n").Replace),
}

// withEndMark leaves a file of comments alone, since it has no document to end.
func withEndMark(text string) string {
	if strings.HasPrefix(text, "#") {
		return text
	}
	return text + "...\n"
}

func windows(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16(order unicode.Endianness, text string) string {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text) // Every text here is valid.
	return encoded
}

func only(extensions string, change func(string) string) func(name, text string) string {
	return func(name, text string) string {
		if slices.Contains(strings.Fields(extensions), path.Ext(name)) {
			return change(text)
		}
		return text
	}
}

const greeting = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata:\n  script: |\n    echo é\n    exit\n  text: %s\n"

var cleanFiles = map[string]string{
	"pkg/hull.yaml":             "apiVersion: hull/v1\nname: web\nversion: 1.0.0\n",
	"pkg/values.yaml":           "greeting: grüß\nname: nobody\nmark: .\n",
	"pkg/values.schema.json":    "{\n\"required\": [\"name\"]\n}\n",
	"pkg/profiles/loud.yaml":    "mark: '!'\n",
	"pkg/templates/_names.yaml": "name: ${release.name}\n",
	"pkg/templates/map.yaml":    fmt.Sprintf(greeting, "{$include: name}", "${values.greeting} ${values.name}${values.mark}"),
	"pkg/templates/later.yaml":  "# Nothing yet.\n",
	"pkg/templates/._map.yaml":  "\x00\x05\x16\x07",
	"chart/Chart.yaml":          "apiVersion: v2\nname: web\nversion: 1.0.0\n",
	"chart/values.yaml":         "greeting: grüß\nname: nobody\n",
	"chart/templates/map.yaml":  fmt.Sprintf(greeting, "web", "{{ .Values.greeting }} {{ .Values.name }}!"),
	"helmfile.yaml.gotmpl":      "environments:\n  live: {values: [site.yaml]}\n---\nreleases:\n- {name: web, chart: ./chart, values: [name: {{ .Values.name }}]}\n",
	"manifests/map.yaml":        fmt.Sprintf(greeting, "web", "plain"),
	"patch.yaml":                "kind: ConfigMap\nmetadata: {name: web}\ndata: {added: é}\n",
	"policy.yaml":               "accept:\n- {release: web, reason: Zoë's test, until: 2001-01-01}\n",
	"site.yaml":                 "name: Zoë\n",
	"comments.yaml":             "# name: nobody\n",
	"old.yaml":                  "- name: Zoë\n  age: 1\n",
	"new.yaml":                  "- name: Zoë\n  age: 2\n",
	"new.json":                  "[\n{\"name\": \"Zoë\", \"age\": 2}\n]\n",
	"new.csv":                   "name,age\nZoë,2\n",
	"old.toml":                  "name = \"Zoë\"\nage = \"1\"\n",
	"new.xml":                   "<person name=\"Zoë\">\n</person>\n",
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	const dir = "Mes données (2)"
	rendered := []string{"name: web\n", "script: |\n    echo é\n    exit\n", "text: grüß Zoë!\n"}
	older := []string{"$[name=Zoë].age: 1 → 2\n", "1 change"}
	commands := map[string][]string{
		`hull template "$0/pkg" --profile loud -f "$0/site.yaml" -f "$0/comments.yaml"`:               rendered,
		`hull template "$0/chart" -f - -f "$0/comments.yaml" <"$0/site.yaml" | hull template -`:       rendered,
		`cd "$0" && hull stack template -e live | hull template - --patch patch.yaml`:                 {"text: grüß Zoë!\n", "added: é\n"},
		`hull drift --all --policy "$0/policy.yaml" 2>&1`:                                             {"(Zoë's test) has expired"},
		`hull template "$0/manifests" --patch "$0/patch.yaml"`:                                        {"added: é\n"},
		`cd "$0" && hull package pkg && hull template web-1.0.0.hull.tgz --profile loud -f site.yaml`: rendered,
		`datadiff --exit-zero --key name "$0/old.yaml" "$0/new.yaml"`:                                 older,
		`datadiff --exit-zero --key name "$0/old.yaml" "$0/new.json"`:                                 older,
		`datadiff --exit-zero --key name "$0/old.yaml" "$0/new.csv"`:                                  older,
		`datadiff --exit-zero "$0/old.toml" "$0/new.xml"`: {`+ @name: "Zoë"`,
			`- name: "Zoë"`, "3 changes"},
		`datadiff "$0/comments.yaml" "$0/pkg/templates/later.yaml"`: {"0 changes"},
	}
	clean := map[string]string{}
	try := func(t *testing.T, save func(name, text string) string) {
		term := newTerminal(t)
		for name, text := range cleanFiles {
			term.write(path.Join(dir, name), save(name, text))
		}
		for command, wants := range commands {
			got := term.run("bash", "-c", command, dir)
			for _, want := range wants {
				if !strings.Contains(got, want) {
					t.Errorf("%s prints\n%s\nwithout %q", command, got, want)
				}
			}
			if clean[command] = cmp.Or(clean[command], got); got != clean[command] && !strings.Contains(command, "hull package") &&
				!strings.Contains(command, "--policy") {
				t.Errorf("%s prints\n%s\nbut for clean files\n%s", command, got, clean[command])
			}
		}
	}
	try(t, func(_, text string) string { return text })
	for name, save := range savings {
		t.Run(name, func(t *testing.T) { try(t, save) })
	}
}
