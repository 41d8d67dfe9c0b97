package apply

import (
	"slices"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

func parse(t *testing.T, text string) object.Object {
	t.Helper()
	documents, err := document.ParseYAML("web.yaml", []byte(text), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return object.Object{Node: documents[0]}
}

func TestObstacles(t *testing.T) {
	for _, c := range []struct{ about, apiVersion, kind, previous, wanted, running, want string }{
		{
			about: "a port under its edited number", apiVersion: "v1", kind: "Service",
			previous: "{ports: [{name: http, port: 80}]}", wanted: "{ports: [{name: http, port: 80}]}",
			running: "{ports: [{name: http, port: 90}, {name: extra, port: 99}]}", want: "spec.ports.0",
		},
		{
			about: "a key that the manifest has dropped, and not one that others added", apiVersion: "v1", kind: "PersistentVolumeClaim",
			previous: "{resources: {requests: {a: 1, b: 1}}}", wanted: "{resources: {requests: {a: 1}}}",
			running: "{resources: {requests: {a: 1, b: 1, c: 1}}}", want: "spec.resources.requests.b",
		},
		{
			about: "a default that the new strategy forbids", apiVersion: "apps/v1", kind: "Deployment",
			previous: "{}", wanted: "{strategy: {type: Recreate}}",
			running: "{strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 25%}}}", want: "spec.strategy.rollingUpdate",
		},
		{
			about: "the other arm of a one-of", apiVersion: "v1", kind: "Pod",
			previous: "{volumes: [{name: v, emptyDir: {}}]}", wanted: "{volumes: [{name: v, emptyDir: {}}]}",
			running: "{volumes: [{name: v, hostPath: {path: /}}]}", want: "spec.volumes[name=v].hostPath",
		},
		{
			about: "nothing, where only a value was edited", apiVersion: "apps/v1", kind: "Deployment",
			previous: "{replicas: 1}", wanted: "{replicas: 1}", running: "{replicas: 5, paused: true}",
		},
	} {
		withSpec := func(spec string) *document.Node { return parse(t, "spec: "+spec).Node }
		var got []string
		for _, path := range findObstacles(withSpec(c.previous), withSpec(c.wanted), withSpec(c.running), schema.Builtin(c.apiVersion, c.kind)) {
			got = append(got, path.Dotted())
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
}

func TestDroppedAccountTakesItsTwin(t *testing.T) {
	wanted := parse(t, "spec: {template: {spec: {}}}")
	running := parse(t, "spec: {template: {spec: {serviceAccountName: old, serviceAccount: old}}}")
	found := withServiceAccountAliases([]diff.Path{diff.Fields("spec", "template", "spec", "serviceAccountName")}, wanted.Node, running.Node)
	if !slices.ContainsFunc(found, func(path diff.Path) bool { return path.Is("spec", "template", "spec", "serviceAccount") }) {
		t.Errorf("the server would copy the account back: got %v", found)
	}
}
