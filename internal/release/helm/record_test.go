package helm

import (
	"encoding/base64"
	"slices"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// Anyone who may write a ConfigMap can plant a record, so none may crash the reading of a whole cluster.
func FuzzRecord(f *testing.F) {
	f.Add("failed", `{"version":2,"info":{"description":"Rollback to 1","last_deployed":"2026-01-02T03:04:05Z"},"config":{"a":[{"b.c":2000000}]},`+
		`"chart":{"metadata":{"name":"web"},"values":{"a":null},"files":[{"name":"crds/a.yaml","data":"YTogMQ=="}]},`+
		`"manifest":"---\napiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Secret, metadata: {name: s}, data: {k: aGk=}}]\n",`+
		`"hooks":[{"manifest":"{apiVersion: v1, kind: Pod, metadata: {generateName: p, annotations: {helm.sh/hook: 'test,pre-install'}}}"}]}`)
	f.Add("deployed", `{"version":1,"config":[1]}`)
	f.Add("deployed", `{"version":1,"config":2000000}`)
	f.Add("pending-install", "\x1f\x8b\x08")
	f.Fuzz(func(t *testing.T, status, stored string) {
		holder := object.Ref{APIVersion: "v1", Kind: "ConfigMap", Name: "sh.helm.release.v1.web.v1"}.Object().
			SetText(status, "metadata", "labels", "status").SetText("1", "metadata", "labels", "version").
			SetText(base64.StdEncoding.EncodeToString([]byte(stored)), "data", "release")
		r := assemble([]object.Object{holder})
		record := &release.Record{Revision: r.Revisions[0]}
		if err := r.Read(record); err != nil {
			return
		}
		if r.Unreadable != nil {
			t.Fatalf("it has content, and is unreadable: %v", r.Unreadable)
		}
		for _, o := range slices.Concat(record.Content.Lists()...) {
			if !object.Is(o.Node) || o.Name() == "" {
				t.Fatalf("%s is no object", o)
			}
		}
	})
}
