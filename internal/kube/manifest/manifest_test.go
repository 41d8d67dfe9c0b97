package manifest

import (
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

func parse(t *testing.T, text string) object.Object {
	t.Helper()
	documents, err := document.ParseYAML("test.yaml", []byte(text), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return object.Object{Node: documents[0]}
}

func TestForms(t *testing.T) {
	const rbac, admission = "rbac.authorization.k8s.io/v1", "admissionregistration.k8s.io/v1"
	for _, c := range []struct {
		form                       func(object.Object, *schema.Type) object.Object
		apiVersion, kind, in, want string
	}{
		{
			Stringify, "v1", "ConfigMap", `{data: {a: 1.10, b: true, c: null}, immutable: true}`,
			`{data: {a: "1.10", b: "true", c: null}, immutable: true}`,
		},
		{
			Stringify, "v1", "Service", `spec: {ports: [{name: 80, port: 80, targetPort: 80}]}`,
			`spec: {ports: [{name: "80", port: 80, targetPort: 80}]}`,
		},
		{Stringify, "a.example/v1", "Unknown", `a: 1`, `a: 1`},
		{Normalize, "v1", "Pod", `{metadata: {name: a, uid: b, creationTimestamp: null}, status: {}}`, `metadata: {name: a}`},
		{Normalize, "v1", "Secret", `{data: {a: eA==, b: eA==}, stringData: {b: z}}`, `data: {a: eA==, b: eg==}`},
		{Normalize, "a.example/v1", "Secret", `stringData: {b: z}`, `stringData: {b: z}`},
		{
			Normalize, "v1", "Pod", `spec: {containers: [{name: c, env: [{name: A, value: x}, {name: B}, {name: A}]}]}`,
			`spec: {containers: [{name: c, env: [{name: B}, {name: A}]}]}`,
		},
		{
			Normalize, "v1", "Service", `spec: {ports: [{port: 1}, {port: 1}, {port: 2}, {port: 2, name: a}]}`,
			`spec: {ports: [{port: 1}, {port: 2}, {port: 2, name: a}]}`,
		},
		{ForApply, "v1", "Service", `spec: {clusterIP: "", selector: null, ports: [{port: 1, nodePort: 0}]}`, `spec: {ports: [{port: 1}]}`},
		{ForApply, "apps/v1", "Deployment", `spec: {replicas: 0, paused: false}`, `spec: {replicas: 0, paused: false}`},
		{
			ForApply, rbac, "ClusterRole", `{aggregationRule: {clusterRoleSelectors: [{}]}, rules: []}`,
			`aggregationRule: {clusterRoleSelectors: [{}]}`,
		},
		{ForApply, admission, "MutatingWebhookConfiguration", `webhooks: [{clientConfig: {caBundle: Cg==}}]`, `webhooks: [{clientConfig: {}}]`},
		{ForApply, "v1", "ConfigMap", `data: {caBundle: "", a: null}`, `data: {caBundle: ""}`},
		{ForApply, "v1", "Secret", `data: {caBundle: ""}`, `data: {caBundle: ""}`},
	} {
		typed := func(text string) object.Object {
			return parse(t, text).SetText(c.apiVersion, "apiVersion").SetText(c.kind, "kind")
		}
		in := typed(c.in)
		if got := c.form(in, schema.Builtin(c.apiVersion, c.kind)); !document.Equal(got.Node, typed(c.want).Node) ||
			!document.Equal(in.Node, typed(c.in).Node) {
			t.Errorf("%s %s:\n got %s\nwant %s", c.kind, c.in, got, c.want)
		}
	}
}

func TestPortsPair(t *testing.T) {
	ports := schema.Builtin("v1", "Service").Field("spec").Field("ports")
	for _, c := range [][3]string{
		{`[{port: 53}, {port: 53, protocol: UDP}]`, `[{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]`, "0>1 1>0"},
		{`[{port: 1, protocol: ""}, {port: 2, protocol: null}]`, `[{port: 2}, {port: 1}]`, "0>1 1>0"},
		{`[{port: 8080}]`, `[{port: 9090}]`, "0>0"},
		{`[{port: 1, name: a}, {port: 2, name: b}]`, `[{port: 3, name: b}, {port: 4, name: a}]`, "0>1 1>0"},
		{`[{port: 1}]`, `[{port: 2}, {port: 3}]`, "0>-1 -1>0 -1>1"},
		{`[{name: keyless}]`, `[{port: 1}]`, "0>0"},
	} {
		var got []string
		for _, pair := range Pairs(ports, parse(t, c[0]).Items, parse(t, c[1]).Items) {
			got = append(got, fmt.Sprint(pair.Old, ">", pair.New))
		}
		if strings.Join(got, " ") != c[2] {
			t.Errorf("%s to %s: got %v, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestLocate(t *testing.T) {
	pod := schema.Builtin("v1", "Pod")
	state := parse(t, `spec: {containers: [{name: a, image: state}, {name: b, image: state}]}`).Node
	changed := parse(t, `spec: {containers: [{name: a, image: x}, {name: b, image: x}, {name: c}]}`).Node
	other := parse(t, `spec: {containers: [{name: c, image: c}, {name: d}, {name: a, image: a}]}`).Node
	var got []string
	for _, change := range Compare(state, changed, pod) {
		path, value := Locate(change.Path, state, other, pod)
		if got = append(got, fmt.Sprint(path, " ", value)); path.InNew(other) != value {
			t.Errorf("%s does not lead to %s", path, value)
		}
	}
	want := `spec.containers[name=a].image "a"; spec.containers[name=b].image null; spec.containers[name=c] {"image":"c","name":"c"}`
	if strings.Join(got, "; ") != want {
		t.Errorf("got %v", got)
	}
}
