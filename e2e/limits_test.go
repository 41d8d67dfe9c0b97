package e2e

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// pastLimit is input that a command must refuse.
type pastLimit struct {
	// files lie beside a hull package in pkg/ and a chart in chart/, which have no templates.
	files   map[string]string
	command string
	want    string
}

// Each command runs with 1 GB for its data. Without the limit that it meets, most would take all memory or never end.
func TestLimits(t *testing.T) {
	t.Parallel()
	const render, renderChart, mb = "hull template pkg", "hull template chart", 1 << 20
	template := func(value string) map[string]string {
		return map[string]string{"pkg/templates/t.yaml": "apiVersion: v1\nkind: Thing\nmetadata: {name: x}\nx: " + value}
	}
	chart := func(text string) map[string]string { return map[string]string{"chart/templates/t.yaml": text} }
	file := func(name, content string) map[string]string { return map[string]string{name: content} }
	nest := strings.Repeat("[", mb)
	layers := "apiVersion: hull/v1\nname: pkg\nversion: 1.0.0\nlayers:\n"
	layer := "apiVersion: hull/v1\nname: layer\nversion: 1.0.0\n"

	for name, c := range map[string]pastLimit{
		"endless input":  {nil, "datadiff /dev/zero pkg/hull.yaml", "limit of 256 MiB"},
		"endless values": {nil, render + " -f - </dev/zero", "limit of 8 MiB"},
		"deep JSON":      {file("a.json", nest), "datadiff a.json a.json", "a.json:1: nested deeper than the limit of 500"},
		"deep YAML":      {file("a.yaml", nest), "datadiff a.yaml a.yaml", "a.yaml:1: nested deeper than the limit of 500"},
		"deep TOML":      {file("a.toml", "a = "+nest), "datadiff a.toml a.toml", "a.toml:1: .*(nested|depth)"},
		"deep XML":       {file("a.xml", strings.Repeat("<a>", mb)), "datadiff a.xml a.xml", "a.xml:1: nested deeper than the limit of 250"},
		"aliases":        {file("a.yaml", aliases(30)), "datadiff a.yaml pkg/hull.yaml", "a.yaml:\\d+: aliases expand to more than the limit"},
		"kustomization": {
			map[string]string{"k/kustomization.yaml": "resources: [a.yaml]", "k/a.yaml": aliases(30)}, "hull template k",
			"k/a.yaml:\\d+: aliases expand to more than the limit",
		},
		"large file": {template(strings.Repeat("x", 8*mb)), render, "t.yaml: larger than the limit of 8 MiB"},
		"dense template": {
			template("[" + strings.Repeat("0,", 4_000_000) + "]"), render, "t.yaml: holds more than the limit of 750000 values",
		},
		"dense expressions": {template(strings.Repeat("${1}", 2_000_000)), render, "t.yaml:4: .*limit of 750000 expressions"},
		"long expressions": {
			template(numbered(400, "${list %d"+strings.Repeat(" 1", 9000)+"}")), render, "t.yaml:4: .*the render is larger than the limit of 64 MiB",
		},
		"aliases in values": {file("pkg/values.yaml", aliases(6)), render, "values.yaml:\\d+: the values, .* limit of 500000"},
		"values that add up": {
			file("v.yaml", aliases(5)), render + strings.Repeat(" -f v.yaml", 100),
			"v.yaml:\\d+: the values, .* limit of 500000",
		},
		"documents of values": {
			file("v.yaml", numbered(100_000, "---\nk%d: 1\n")), render + " -f v.yaml",
			"v.yaml:202: more than the limit of 100 documents",
		},
		"chart's values": {
			file("v.yaml", "a: ["+strings.Repeat("0,", 4_000_000)+"]"), renderChart + " -f v.yaml",
			"v.yaml: holds more than the limit of 750000",
		},
		"depth that adds up": {
			nil, render + " --set-json " + strings.Repeat("a.", 300) + "a=" + nest[:300] + strings.Repeat("]", 300),
			"nested deeper than the limit of 500",
		},
		"chart's list index": {nil, renderChart + " --set a[999999999]=1", "a list index is at most 65536"},
		"indexes that add up": {
			nil, renderChart + " --set " + numbered(1000, "k%d[65536]=1,") + "a=1", "add up to more than the limit of 2000000",
		},
		"chart's deep values": {file("v.yaml", "a: "+nest[:600]+strings.Repeat("]", 600)), renderChart + " -f v.yaml", "v.yaml:1: nested deeper"},
		"chart's deep schema": {
			file("chart/values.schema.json", strings.Repeat(`{"not":`, 3000)), renderChart,
			"values.schema.json:1: nested deeper",
		},
		"list index": {nil, render + " --set a[999999999]=1", "a list index is at most 65536"},
		"loops": {
			template("{$each: ${until 65536}, $yield: {$each: ${until 65536}, $yield: {$if: false}}}"), render, "t.yaml:4: .*limit of 500000 iterations",
		},
		"output": {
			template("{$each: [${repeat 'x' 9000000}], $as: big, $yield: {$each: ${until 1000}, $yield: ${big}}}"), render,
			"limit of 64 MiB",
		},
		"one text": {template("${repeat 'x' 9000000000}"), render, "t.yaml:4: .*limit of 16 MiB"},
		"layers": {
			map[string]string{
				"pkg/hull.yaml": layers + numbered(300, "- {name: l%d, source: l}\n"), "pkg/l/hull.yaml": layer,
			}, render, "limit of 256 layers",
		},
		"layers that add up": {
			map[string]string{
				"pkg/hull.yaml": layers + numbered(250, "- {name: l%d, source: l}\n"), "pkg/l/hull.yaml": layer,
				"pkg/l/values.yaml": aliases(5),
			},
			render, "values.yaml:\\d+: the values, .* limit of 500000",
		},
		"templates that add up": {
			template("'" + strings.Repeat("x", 7*mb) + "'"),
			"for i in $(seq 200); do ln pkg/templates/t.yaml pkg/templates/$i.yaml; done; " + render,
			"the package is larger than the limit of 64 MiB",
		},
		"many files":             {nil, "mkdir pkg/templates; (cd pkg/templates; seq 50001 | xargs touch); " + render, "limit of 50000 files"},
		"archive":                {file("a.tgz", archiveOfZeros(t, 200*mb)), "hull template a.tgz", "a.tgz: .*limit of 100 MiB"},
		"chart's range":          {chart("{{ range until 9000000000 }}{{ end }}"), renderChart, "t.yaml:1.*limit of 65536 items"},
		"chart's wrapping range": {chart("{{ untilStep 9223372036854775800 9223372036854775807 5 }}"), renderChart, "limit of 65536 items"},
		"chart's sequence":       {chart("{{ seq 9000000000 }}"), renderChart, "limit of 65536 items"},
		"chart's nested loops": {
			chart("{{ range until 60000 }}{{ range until 60000 }}{{ end }}{{ end }}"), renderChart, "limit of 500000 items",
		},
		"chart's text":         {chart(`{{ repeat 9000000000 "x" }}`), renderChart, "limit of 64 MiB"},
		"chart's indent":       {chart(`{{ nindent 9000000000 "x" }}`), renderChart, "limit of 64 MiB"},
		"chart's random text":  {chart(`{{ randAlphaNum 9000000000 }}`), renderChart, "limit of 64 MiB"},
		"chart's output":       {chart("{{ range until 65536 }}" + strings.Repeat("x", 1100) + "{{ end }}"), renderChart, "limit of 64 MiB"},
		"chart's dense output": {chart(`[{{ repeat 20000000 "0," }}]`), renderChart, "limit of 2000000 values"},
		"large records": {
			helmRecords(t, 20, `{"manifest":"`+strings.Repeat("x", 100*mb)), "kubectl create -f records.yaml; hull drift --all",
			"v1.r19.v1.* limit of 64 MiB",
		},
		"dense record": {
			helmRecords(t, 1, `{"config":[`+strings.Repeat("0,", 30*mb)), "kubectl create -f records.yaml; hull list",
			"limit of 2000000 values",
		},
	} {
		t.Run(name, func(t *testing.T) {
			term := newTerminal(t)
			term.write("pkg/hull.yaml", "{apiVersion: hull/v1, name: pkg, version: 1.0.0}")
			term.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
			for name, content := range c.files {
				term.write(name, content)
			}
			output, err := term.command("bash", "-c", "ulimit -d 1000000; "+c.command).CombinedOutput()
			if err == nil || !regexp.MustCompile("(?s)error: .*"+c.want).Match(output) {
				t.Errorf("got %v and\n%.2000s\nwant an error with %s", err, output, c.want)
			}
		})
	}
}

// aliases returns a map whose last key stands for 10 to the power of levels values.
func aliases(levels int) string {
	text := "a0: &a0 x\n"
	for i := range levels {
		text += fmt.Sprintf("a%d: &a%[1]d {%s}\n", i+1, numbered(10, fmt.Sprintf("k%%d: *a%d, ", i)))
	}
	return text
}

func numbered(count int, format string) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

func gzipped(t *testing.T, parts ...[]byte) []byte {
	var out bytes.Buffer
	zip := gzip.NewWriter(&out)
	if _, err := zip.Write(bytes.Join(parts, nil)); err != nil || zip.Close() != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func archiveOfZeros(t *testing.T, size int) string {
	var header bytes.Buffer
	if err := tar.NewWriter(&header).WriteHeader(&tar.Header{Name: "pkg/values.yaml", Size: int64(size)}); err != nil {
		t.Fatal(err)
	}
	return string(gzipped(t, header.Bytes(), make([]byte, size+1024)))
}

// helmRecords returns a file of Secrets, each a release of Helm's with the same content.
func helmRecords(t *testing.T, count int, content string) map[string]string {
	return map[string]string{"records.yaml": numbered(count, `---
apiVersion: v1
kind: Secret
metadata: {name: sh.helm.release.v1.r%[1]d.v1, labels: {owner: helm, name: r%[1]d, status: deployed, version: "1"}}
stringData: {release: `+base64.StdEncoding.EncodeToString(gzipped(t, []byte(content)))+"}\n")}
}
