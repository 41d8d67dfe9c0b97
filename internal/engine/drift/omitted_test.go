package drift

import (
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

const potSchema = `{type: object, properties: {
	size: {type: string}, lid: {type: boolean}, herbs: {type: array, items: {type: string}}, count: {type: integer},
	replicas: {type: integer},
	hot: {type: boolean, default: true}, cold: {type: boolean, default: false},
	tags: {type: object, additionalProperties: {type: string}}, nodeSelector: {type: object, additionalProperties: {type: string}},
	podSelector: {type: object, x-kubernetes-preserve-unknown-fields: true}, values: {type: object, x-kubernetes-preserve-unknown-fields: true},
	selfSigned: {type: object, properties: {name: {type: string}}},
	parts: {type: array, items: {type: object, properties: {name: {type: string}, spare: {type: boolean}}}},
	pod: {type: object, properties: {hostNetwork: {type: boolean}, paused: {type: boolean}, containers: {type: array, items: {type: object}}}}}}`

// driftedPaths compares two specs of a custom resource. Each of the writers is "MANAGER OPERATION SECOND".
func driftedPaths(kind string, t *schema.Type, state, running string, writers ...string) string {
	var entries []string
	for _, writer := range writers {
		words := strings.Fields(writer)
		entries = append(entries, fmt.Sprintf(`{manager: %s, operation: %s, time: "2026-01-01T00:00:0%sZ"}`, words[0], words[1], words[2]))
	}
	const form = "{apiVersion: argoproj.io/v1alpha1, kind: %s, metadata: {name: x, managedFields: [%s]}, spec: {%s}}"
	v := Views{Type: t, State: parse(fmt.Sprintf(form, kind, "", state)), Running: parse(fmt.Sprintf(form, kind, strings.Join(entries, ","), running))}
	var paths []string
	for _, c := range Examine(v, Options{Owner: object.Owner{Tool: object.Helm}}).Drift() {
		paths = append(paths, strings.TrimPrefix(c.Path.Dotted(), "spec."))
	}
	return strings.Join(paths, " ")
}

func TestOperatorOmitsEmptyFields(t *testing.T) {
	const crd = `{spec: {versions: [{name: v1, schema: {openAPIV3Schema: {type: object, properties: {spec: %s}}}}]}}`
	pot := schema.FromCRD(parse(fmt.Sprintf(crd, strings.ReplaceAll(potSchema, "\t", " "))), "v1")
	for _, c := range []struct{ about, state, running, want string }{
		{"all of them", `size: "", lid: false, herbs: [], count: 0, tags: {}, nodeSelector: {}`, "", ""},
		{"inside a list", "lid: false, parts: [{name: a, spare: false}]", "parts: [{name: a}]", ""},
		{"only one of two", "lid: false, herbs: []", "herbs: []", "lid"},
		{"beside a real removal", "size: small, lid: false", "", "size"},
		{"one that has another default", "lid: false, hot: false", "hot: true", "hot"},
		{"one that comes back as its default", "lid: false, cold: false", "cold: false", ""},
		{"no replicas", "lid: false, replicas: 0", "", "replicas"},
		{"an empty selector", "lid: false, podSelector: {}", "", "podSelector"},
		{"an empty struct", "lid: false, selfSigned: {}", "", "selfSigned"},
		{"an empty struct that stays", "lid: false, selfSigned: {}", "selfSigned: {}", ""},
		{"raw JSON that stays", "lid: false, values: {debug: false}", "values: {debug: false}", ""},
		{"raw JSON that goes", "lid: false, values: {debug: false}", "values: {}", "values.debug"},
		{"an entry of a map", `tags: {a: ""}`, "", "tags.a"},
		{"a pod spec", "pod: {hostNetwork: false, paused: false}", "pod: {}", "pod.hostNetwork"},
	} {
		if got := driftedPaths("Pot", pot, c.state, c.running, "helm Update 1", "operator Update 1"); got != c.want {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
	for writers, want := range map[string]string{
		"helm Update 1":                           "lid",
		"operator Apply 2":                        "lid",
		"operator Update 1,hull Apply 2":          "lid",
		"operator Update 2,kubectl-edit Update 2": "lid",
		"kubectl-edit Update 1,operator Update 2": "",
	} {
		if got := driftedPaths("Pot", pot, "lid: false", "", strings.Split(writers, ",")...); got != want {
			t.Errorf("written by %s: got %q, want %q", writers, got, want)
		}
	}
	const escalation = "containers: [{name: a, securityContext: {allowPrivilegeEscalation: false}}]"
	got := driftedPaths("Pot", nil, "lid: false, "+escalation, "containers: [{name: a, securityContext: {}}]", "operator Update 1")
	if !strings.HasSuffix(got, "allowPrivilegeEscalation") || strings.Contains(got, "lid") {
		t.Errorf("with no schema: got %q", got)
	}
	got = driftedPaths("Pot", nil, "labels: {}, selfSigned: {}, pod: {hostUsers: false}", "pod: {}", "operator Update 1")
	if got != "pod.hostUsers selfSigned" {
		t.Errorf("with no schema and no containers: got %q", got)
	}
}

func TestApplicationsEmptyFields(t *testing.T) {
	for _, c := range []struct{ state, running, want string }{
		{"source: {directory: {recurse: false}}, syncPolicy: {syncOptions: []}", "source: {}", ""},
		{`sources: [{path: "", directory: {}}]`, "sources: [{directory: {jsonnet: {}}}]", ""},
		{"syncPolicy: {automated: {prune: false}}", "syncPolicy: {automated: {}}", ""},
		{"syncPolicy: {automated: {}}", "syncPolicy: {}", "syncPolicy.automated"},
		{"syncPolicy: {automated: {prune: false}}", "", "syncPolicy"},
		{"syncPolicy: {automated: {enabled: false}}", "syncPolicy: {automated: {}}", "syncPolicy.automated.enabled"},
		{"source: {helm: {valuesObject: {debug: false}}}", "source: {helm: {valuesObject: {}}}", "source.helm.valuesObject.debug"},
		{"source: {plugin: {}}", "source: {}", "source.plugin"},
		{`source: {kustomize: {commonLabels: {a: ""}}}`, "source: {}", "source.kustomize"},
		{"source: {helm: {valuesObject: {debug: false}}}", "source: {}", "source.helm"},
	} {
		if got := driftedPaths("Application", nil, c.state, c.running, "argocd-application-controller Update 2"); got != c.want {
			t.Errorf("%s to %s: got %q, want %q", c.state, c.running, got, c.want)
		}
	}
}
