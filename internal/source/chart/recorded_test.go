package chart

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	jsonv1 "github.com/go-json-experiment/json/v1"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
)

// shop has a subchart under an alias, one that is off, one that Chart.yaml leaves out, and a library.
var shop = map[string]string{
	"Chart.yaml": `{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, alias: store},
		{name: cache, version: 1.0.0, condition: cache.enabled}, {name: lib, version: 1.0.0}]}`,
	"values.yaml":        "{size: 10000000, mode: 'on', cache: {enabled: false}}",
	"files/motd":         "hello",
	"templates/map.yaml": `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ include "lib.name" . }} }, data: {{ template "data" . }} }`,
	"templates/_data":    `{{ define "data" }}{all: "{{ .Values.size }} {{ .Values.mode }} {{ .Values.store.port }} {{ .Files.Get "files/motd" }}"}{{ end }}`,

	"charts/lib/Chart.yaml":        "{apiVersion: v2, name: lib, version: 1.0.0, type: library}",
	"charts/lib/templates/_name":   `{{ define "lib.name" }}{{ .Chart.Name }}{{ end }}`,
	"charts/db/Chart.yaml":         "{apiVersion: v2, name: db, version: 1.0.0}",
	"charts/db/values.yaml":        "{port: 5432}",
	"charts/db/templates/map.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: db}}",
	"charts/cache/Chart.yaml":      "{apiVersion: v2, name: cache, version: 1.0.0}",
	"charts/extra/Chart.yaml":      "{apiVersion: v2, name: extra, version: 1.0.0}",
}

// shopWith loads the shop with one file replaced. An empty name changes nothing.
func shopWith(t *testing.T, name, text string) *Chart {
	t.Helper()
	texts := maps.Clone(shop)
	texts[name] = text
	delete(texts, "")
	files := fstest.MapFS{}
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	src, err := Load(fetch.Location{FS: files, Dir: ".", Name: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	return src.(*Chart)
}

// recordOf returns what Helm stores of a chart.
func recordOf(t *testing.T, c *Chart, given map[string]any) *Recorded {
	t.Helper()
	loaded, _ := c.load()
	if err := chartutil.ProcessDependencies(loaded, given); err != nil {
		t.Fatal(err)
	}
	var stored helm.Chart
	stored.JSON, _ = jsonv1.Marshal(loaded)
	stored.Given, _ = jsonv1.Marshal(given)
	recorded, err := ReadRecorded(stored)
	if err != nil {
		t.Fatal(err)
	}
	return recorded
}

func TestRebuiltChartRendersItsOwnTemplates(t *testing.T) {
	recorded := recordOf(t, shopWith(t, "", ""), nil)
	rebuilt, missing, err := recorded.Rebuild(shopWith(t, "charts/db/values.yaml", "{port: 1}"))
	if err != nil {
		t.Fatal(err)
	}
	if want := []string{"cache", "extra", "lib", "store"}; !slices.Equal(missing.Subcharts, want) {
		t.Errorf("missing.Subcharts is %v, want %v", missing, want)
	}
	out, err := rebuilt.Render(t.Context(), source.Input{Name: "shop", Namespace: "apps"})
	if err != nil {
		t.Fatal(err)
	}
	if len(out.Objects) != 1 {
		t.Fatalf("it renders %d objects, want only its own", len(out.Objects))
	}
	if got, want := out.Objects[0].GetText("data", "all"), "1e+07 on 5432 hello"; got != want {
		t.Errorf("it renders %q, want %q", got, want)
	}
}

func TestRecordMatchesOnlyItsChart(t *testing.T) {
	recorded := recordOf(t, shopWith(t, "", ""), map[string]any{"mode": "off"})
	for _, c := range []struct {
		name, file, text string
		want             bool
	}{
		{"itself", "", "", true},
		{"a comment in the defaults", "values.yaml", "# Defaults\n" + shop["values.yaml"], true},
		{"its own archive in its folder", "shop-1.0.0.tgz", "packed", true},
		{"another template", "templates/_data", "", false},
		{"one more file", "README.md", "mine", false},
		{"a schema", "values.schema.json", "{}", false},
		{"another default", "values.yaml", strings.Replace(shop["values.yaml"], "10000000", "1", 1), false},
		{"another default that the user overrides", "values.yaml", strings.Replace(shop["values.yaml"], "'on'", "'off'", 1), false},
		{"another default of a subchart", "charts/db/values.yaml", "{port: 1}", false},
		{"another version", "Chart.yaml", strings.Replace(shop["Chart.yaml"], "1.0.0", "1.0.1", 1), false},
	} {
		if got, err := recorded.Matches(shopWith(t, c.file, c.text)); err != nil || got != c.want {
			t.Errorf("%s: got %v, %v, want %v", c.name, got, err, c.want)
		}
	}
}

func TestRecordMatchesAfterReuseValues(t *testing.T) {
	reused := shopWith(t, "values.yaml", "{size: 10000000, mode: 'off', mine: {a: 1}, cache: {enabled: false}}")
	recorded := recordOf(t, reused, map[string]any{"mode": "off", "mine": map[string]any{"a": 1}})
	if got, err := recorded.Matches(shopWith(t, "", "")); err != nil || !got {
		t.Errorf("got %v, %v, want a match", got, err)
	}
}

func TestDamagedRecordOfChartIsRefused(t *testing.T) {
	for _, text := range []string{
		`null`, `[]`, `{}`, `{"metadata": {"dependencies": [null]}}`, `{"metadata": {}, "templates": [null]}`,
		`{"metadata": {}, "lock": {"dependencies": [null]}}`, `{"metadata": {}, "schema": "hunter2!"}`,
	} {
		if _, err := ReadRecorded(helm.Chart{JSON: []byte(text)}); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", text, err)
		}
	}
}
