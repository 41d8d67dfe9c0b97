package managed

import (
	"os"
	"testing"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/sandbox"
)

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

// The fields have a key with a default, a set, an atomic map and an atomic list.
const service = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "web", "finalizers": ["a.example/b"]},
"spec": {"selector": {"app": "web"}, "ipFamilies": ["IPv4"], "ports": [{"name": "a", "port": 53}, {"name": "b", "port": 53, "protocol": "UDP"}]}}`

func TestNamesAgreeWithTheServer(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	cluster, serviceType := sandbox.Shared(t), schema.Builtin("v1", "Service")
	client, err := kube.New(cluster.Config)
	must(err)
	var o object.Object
	must(o.UnmarshalJSON([]byte(service)))
	applied, err := client.Apply(t.Context(), o.SetText(cluster.Namespace(t), "metadata", "namespace"),
		kube.WriteOptions{Manager: object.Tool{Name: "hull"}})
	must(err)

	inserted := fieldpath.NewSet()
	Insert(inserted, nil, o.Node, serviceType)
	identity := fieldpath.NewSet(fieldpath.MakePathOrDie("apiVersion"), fieldpath.MakePathOrDie("kind"),
		fieldpath.MakePathOrDie("metadata", "name"))
	got, want := inserted.Difference(identity).Leaves(), Entries(applied, Everyone)[0].Fields.Leaves()
	if !got.Equals(want) {
		t.Errorf("Insert gives\n%s\nand the server\n%s", got, want)
	}

	edited, err := client.Patch(t.Context(), applied.Ref(), []kube.Assignment{
		{Pointer: "/metadata/finalizers/0", Value: document.NewString("a.example/c")},
		{Pointer: "/spec/ports/1/targetPort", Value: document.NewInt(5353)},
		{Pointer: "/spec/selector/tier", Value: document.NewString("front")},
	}, kube.WriteOptions{Manager: object.Tool{Name: "editor"}})
	must(err)
	entries := Entries(edited, Everyone)
	changes := manifest.Compare(manifest.Normalize(applied, serviceType).Node, manifest.Normalize(edited, serviceType).Node, serviceType)
	if len(changes) != 3 {
		t.Fatalf("changes: %v", changes)
	}
	for _, change := range changes {
		field := Field(change.Path, edited.Node, serviceType)
		if author, _ := Latest(entries, field); author.Manager != "editor" {
			t.Errorf("%s, as %s, has the author %q", change.Path, field, author.Manager)
		}
	}

	encoded, err := Encode(append(entries, Entry{Manager: "owns-nothing", Fields: fieldpath.NewSet()}))
	if must(err); !document.Equal(encoded, edited.Get("metadata", "managedFields")) {
		t.Errorf("encoded as %s", encoded)
	}
}

func TestLatestOfSeveralOwners(t *testing.T) {
	owning := func(key string) *fieldpath.Set { return fieldpath.NewSet(fieldpath.MakePathOrDie("data", key)) }
	entries := []Entry{
		{Manager: "second", Time: "2026-01-02T00:00:00Z", Fields: owning("a")},
		{Manager: "first", Time: "2026-01-01T00:00:00Z", Fields: owning("a")},
		{Manager: "third", Time: "2026-01-03T00:00:00Z", Fields: owning("b")},
	}
	for want, field := range map[string]fieldpath.Path{
		"second": fieldpath.MakePathOrDie("data", "a"), "third": fieldpath.MakePathOrDie("data"), "": fieldpath.MakePathOrDie("data", "c"),
	} {
		if got, found := Latest(entries, field); got.Manager != want || found != (want != "") {
			t.Errorf("%s: got %q, want %q", field, got.Manager, want)
		}
	}
}
