package e2e

import (
	"regexp"
	"strings"
	"testing"
)

// Each command runs with a limit on its data, so that a template that is not stopped cannot take the machine's memory.
func TestLimitsOfAHelmfile(t *testing.T) {
	t.Parallel()
	const doubles = `{{ $t := "xxxxxxxx" }}{{ range 40 }}{{ $t = print $t $t }}{{ end }}`
	const hoards = `{{ $t := repeat 1000000 "x" }}{{ $all := dict }}{{ range 100000 }}{{ $_ := set $all (toString .) (print $t .) }}{{ end }}`
	const release = "releases:\n- name: web\n  chart: ./chart\n"
	const file = "helmfile.yaml.gotmpl"
	part := func(text string) map[string]string { return map[string]string{file: text} }

	for name, c := range map[string]pastLimit{
		"a part":          {part("releases: []\n---\n" + doubles), "list", file + ":3:.*limit of 64 MiB"},
		"untrusted":       {part(doubles), "list --untrusted", "limit of 64 MiB"},
		"a list":          {part(`{{ $l := list 1 }}{{ range 40 }}{{ $l = concat $l $l }}{{ end }}`), "list", "limit of 64 MiB"},
		"a range":         {part(`{{ until 9000000000 }}`), "list", file + ":1:.*limit of 65536 items"},
		"ranges in tpl":   {part("{{ range 10 }}{{ tpl `{{ until 60000 | len }}` . }}{{ end }}"), "list", "limit of 500000 items in all"},
		"a repeated text": {part(`{{ repeat 9000000000 "x" }}`), "list", "limit of 64 MiB"},
		"many texts":      {part(hoards), "list", file + ": .*limit of 512 MiB of memory"},
		"one call": {
			part(`{{ $l := list (repeat 1000000 "x") }}{{ range 40 }}{{ $l = list $l $l }}{{ end }}{{ $l }}`), "list",
			"limit of 512 MiB of memory",
		},
		"nesting": {
			part(`{{ define "a" }}{{ if lt . 90000 }}{{ template "a" add1 . }}{{ else }}{{ include "a" 0 }}{{ end }}{{ end }}{{ include "a" 0 }}`),
			"list", "limit of 128 MiB of stack",
		},
		"a field": {map[string]string{"helmfile.yaml": release + "  namespace: '" + doubles + "'"}, "list", "release web: .*limit of 64 MiB"},
		"a hook's argument": {
			map[string]string{"helmfile.yaml": release + "  hooks: [{events: [prepare], command: echo, args: ['" + doubles + "']}]"},
			"template", "prepare hook.*limit of 64 MiB",
		},
		"a file of values": {
			map[string]string{file: release + "  values: [v.yaml.gotmpl]", "v.yaml.gotmpl": doubles}, "template", "v.yaml.gotmpl:1:.*limit of 64 MiB",
		},
		"state values": {
			map[string]string{file: "values: [v.yaml.gotmpl]", "v.yaml.gotmpl": doubles}, "list", "v.yaml.gotmpl:1:.*limit of 64 MiB",
		},
	} {
		t.Run(name, func(t *testing.T) {
			term := newTerminal(t)
			term.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
			for name, content := range c.files {
				term.write(name, content)
			}
			output, err := term.command("bash", "-c", "ulimit -d 3000000; hull stack "+c.command).CombinedOutput()
			crashed := strings.Contains(string(output), "goroutine ")
			refused := regexp.MustCompile("(?s)error: .*" + c.want).Match(output)
			if err == nil || crashed {
				t.Errorf("got %v and\n%.2000s", err, output)
			} else if !refused {
				t.Errorf("got\n%.2000s\nwant an error with %s", output, c.want)
			}
		})
	}
}
