package load_test

import (
	"os"
	"path/filepath"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/sandbox/sourcetest"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/source/manifests"
)

func objectsOf(t *testing.T, src source.Source, err error) []object.Object {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	rendered, err := src.Render(t.Context(), source.Input{})
	if err != nil {
		t.Fatal(err)
	}
	return rendered.Objects
}

// The wrapper is the kustomization that helmfile's chartify writes.
func TestKustomizeNamespace(t *testing.T) {
	files := sourcetest.Files{
		"wrapper/kustomization.yaml": "{resources: [../app], namespace: shop}",
		"app/kustomization.yaml":     "{resources: [all.yaml], namespace: own, configurations: [fields.yaml]}",
		"app/fields.yaml":            "namespace: [{kind: Thing, path: spec/home, create: true}]",
		"app/all.yaml": `
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
---
{apiVersion: example.test/v1, kind: Thing, metadata: {name: web, namespace: other}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: web}
subjects: [{kind: ServiceAccount, name: web}, {kind: ServiceAccount, name: stranger, namespace: far}]`,
	}
	app := filepath.Join(files.Write(t), "app")
	for namespace, oracle := range map[string]string{"shop": "wrapper", "": "app"} {
		want := files.Kubectl(t, "kustomize", oracle)
		check := func(src source.Source, err error) {
			t.Helper()
			if err == nil {
				src = manifests.InHelmfile(src, manifests.Helmfile{Namespace: namespace})
			}
			got := object.Index(objectsOf(t, src, err))
			for _, n := range want.Items {
				if o := got[(object.Object{Node: n}).ID()]; !document.Equal(o.Node, n) || len(got) != len(want.Items) {
					t.Errorf("got %s, but kubectl builds %s", o.Node, n)
				}
			}
		}
		check(load.Finder{Client: &registry.Client{}}.Open(t.Context(), load.Spec{Address: app, Manifests: true}))
		check(load.Finder{}.Open(t.Context(), load.Spec{Address: ".", Confined: &load.Confined{FS: os.DirFS(app), Path: "."}, Manifests: true}))
	}
}

func TestPostRendererIsReadAsManifests(t *testing.T) {
	const head = `{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":`
	for output, want := range map[string]string{
		head + `"a"}}` + head + `"b"}}`:                               "[" + head + `"a"}},` + head + `"b"}}]`,
		"apiVersion: v1\nkind: A\nmetadata: {name: a}\non: |\n  text": `[{"apiVersion":"v1","kind":"A","metadata":{"name":"a"},"true":"text\n"}]`,
	} {
		src, err := manifests.FromText("stdin", []byte(head+`"a"}}`))
		if err == nil {
			src = load.Stages{PostRenderer: "printf", PostRendererArgs: []string{"%s", output}}.Over(src)
		}
		got := sourcetest.List(objectsOf(t, src, err))
		if got.String() != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
