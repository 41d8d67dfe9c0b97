package drift

import (
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

func TestSelectors(t *testing.T) {
	role := object.ID{GroupKind: object.ClusterRole, Name: "system:view"}
	for list, want := range map[string][]string{
		"":                                      nil,
		"rules, metadata.labels":                {"rules", "metadata.labels"},
		"ClusterRole/system:view:rules":         {"rules"},
		"clusterrole/*:rules,Role/*:metadata":   {"rules"},
		"ClusterRole/system:rules":              nil,
		"ClusterRole/system:view:a[name=b:c].d": {"a[name=b:c].d"},
		"metadata.labels.example.com/a":         {"metadata.labels.example.com/a"},
		"ports[port=53,protocol=UDP]":           {"ports[port=53,protocol=UDP]"},
	} {
		if got := must(ParseSelectors(list)).Patterns(role); !slices.Equal(got, want) {
			t.Errorf("%q selects %q, want %q", list, got, want)
		}
	}
	for list, want := range map[string]string{"Service/web:": "names no path", "env[name=A": "without a ]"} {
		if _, err := ParseSelectors(list); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", list, err, want)
		}
	}
}

func TestCheckAnnotation(t *testing.T) {
	const manifest = "metadata:\n  annotations:\n    hull.dev/ignore-drift: "
	if err := CheckAnnotation(parse(manifest + "env[name=A]")); err != nil {
		t.Error(err)
	}
	if err := CheckAnnotation(parse(manifest + "env[name=A")); err == nil || !strings.Contains(err.Error(), "test.yaml:3") {
		t.Errorf("got %v, want an error at line 3", err)
	}
}

func TestPeoplesTools(t *testing.T) {
	for manager, want := range map[string]bool{
		"kubectl": true, "kubectl-edit": true, "kubectl-client-side-apply": true, "k9s": true, "Lens": true, "dashboard": true,
		"kubectl-rollout": true, "Mozilla": true, "curl": true, "kube-controller-manager": false, "helm": false, "hull": false,
	} {
		if got := (Options{}).isHuman(manager); got != want {
			t.Errorf("isHuman(%q) = %v", manager, got)
		}
	}
}

func TestResourcesAreSortedAndSummed(t *testing.T) {
	var views []Views
	for _, name := range []string{"Service/a", "ConfigMap/b", "ConfigMap/a"} {
		kind, name, _ := strings.Cut(name, "/")
		views = append(views, Views{State: object.Ref{APIVersion: "v1", Kind: kind, Name: name}.Object()})
	}
	found := Compare(views, Options{})
	var got []string
	for _, r := range found.Resources {
		got = append(got, r.String())
	}
	if want := []string{"ConfigMap/a", "ConfigMap/b", "Service/a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if total := NewReport(Release{Findings: found}, Release{Findings: found}).Summary; total != (Summary{Missing: 6}) || !total.Any() {
		t.Errorf("two such releases come to %+v", total)
	}
	if (Summary{Unknown: 1, Accepted: 1, Unmanaged: 1}).Any() || !(Summary{AddedByHand: 1}).Any() {
		t.Error("an addition closes the gate, and what is unknown, accepted or unmanaged does not")
	}
}

func TestAWriteLeavesIgnoredValuesAndTheyShowAgainLater(t *testing.T) {
	const head = `{apiVersion: v1, kind: ConfigMap, metadata: {name: x}, data: `
	views := Views{
		State: parse(head + `{a: old, b: old}}`), Running: parse(head + `{a: new, b: new}}`),
		Type: schema.Builtin("v1", "ConfigMap"),
	}
	e := Examine(views, Options{Ignore: must(ParseSelectors("data.a"))})
	body, holds := e.WithValuesLeftAlone()
	if got := body.Get("data").String(); !holds || got != `{"a":"new","b":"old"}` {
		t.Fatalf("the write would send %s", got)
	}

	views.Accepted, views.Running = e.Accept(body), body
	if changes := Examine(views, Options{}).Drift(); len(changes) != 1 || changes[0].Path.Dotted() != "data.a" {
		t.Errorf("no longer ignored, data.a should be the drift; got %v", changes)
	}
}
