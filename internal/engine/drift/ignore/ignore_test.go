package ignore

import (
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// The story real-argocd/ignore-differences.sh holds Argo CD's rules to the real program.

func parse(t *testing.T, yaml string) object.Object {
	t.Helper()
	documents, err := document.ParseYAML("case", []byte("---\n"+yaml), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return object.Object{Node: documents[0]}
}

const secret = "{apiVersion: v1, kind: Secret, metadata: {name: web-login, namespace: apps, labels: {tier: front}}, data: {password: hunter2}}"

func TestFluxTargets(t *testing.T) {
	const helmRelease = "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, spec: {driftDetection: {ignore: [{paths: [/data], target: {%s}}]}}}"
	for target, want := range map[string]string{
		"": "selects",
		`group: "", version: v1, kind: "ConfigMap|Secret", name: "web-.*", namespace: apps`: "selects",
		"name: web":                        "",
		"group: apps":                      "",
		"labelSelector: 'tier in (front)'": "selects",
		"annotationSelector: tier":         "",
		"name: '('":                        "named",
		"labelSelector: '=='":              "named",
		"colour: red":                      "named",
	} {
		rules, unevaluated := RulesOf(parse(t, fmt.Sprintf(helmRelease, target)))
		got := strings.Repeat("named", len(unevaluated))
		if len(rules) > 0 && rules[0].Selects(parse(t, secret)) {
			got += "selects"
		}
		if got != want {
			t.Errorf("%s: got %q, want %q", target, got, want)
		}
	}
}

func TestExpressionThatCannotBeEvaluated(t *testing.T) {
	const application = "{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {ignoreDifferences: [{kind: Secret, jqPathExpressions: [%q, .type]}]}}"
	t.Setenv("SECRET", "data")
	for _, text := range []string{".data[", "nonsense", ".data.password[]", ".data.password | error", "until(false; .)", "input", ".[env.SECRET]"} {
		rules, unevaluated := RulesOf(parse(t, fmt.Sprintf(application, text)))
		places, err := rules[0].Places(parse(t, secret))
		said := fmt.Sprint(unevaluated, err)
		if !strings.Contains(said, text) || strings.Contains(said, "hunter2") {
			t.Errorf("%s: the message is %s", text, said)
		}
		if len(places) != 1 || places[0] != "/type" {
			t.Errorf("%s: got the places %v, want only that of the other expression", text, places)
		}
	}
}

func TestCover(t *testing.T) {
	value := parse(t, "{a/b: 1, list: [x, y], empty: {}}")
	for _, c := range []struct {
		places Places
		want   bool
	}{
		{Places{"/spec"}, true},
		{Places{"/spec/map"}, true},
		{Places{"/spec/ma"}, false},
		{Places{"/spec/map/a~1b", "/spec/map/list/0", "/spec/map/list/1", "/spec/map/empty"}, true},
		{Places{"/spec/map/a~1b", "/spec/map/list/0", "/spec/map/empty"}, false},
		{Places{"/spec/map/a~1b", "/spec/map/list"}, false},
	} {
		if got := c.places.Cover("/spec/map", value.Node); got != c.want {
			t.Errorf("%v: got %v", c.places, got)
		}
	}
}
