package store

import (
	"cmp"
	"slices"
	"testing"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// Whoever may write a Secret can plant a record. What opens must be safe to use, and to store again.
func FuzzRecord(f *testing.F) {
	const head = `{"format":1,"lock":{"leaseSeconds":1e300},"revisions":[{"number":1,"status":"deployed","content":{"id":"a","chunks":1},"outcome":{"id":"b"}}]}`
	f.Add(head, `{"objects":[{"apiVersion":"v1","kind":"Pod","metadata":{"name":"a"}}],"accepted":[{"a":1}],"values":{"a":[1.0]},"holdings":[{"kind":"Pod"}]}`)
	f.Add(head, `{"objects":[null],"generated":{"a":null}}`)
	f.Add(head, `{"hooks":[{"name":"a","objects":[null]}],"crds":[1]}`)
	f.Add(`{"format":2,"revisions":1}`, "")
	owner := object.Owner{Tool: object.Hull, Namespace: "apps", Name: "web"}
	f.Fuzz(func(t *testing.T, head, blob string) {
		r, err := decodeHead(withPayload(newSecret(owner, namePrefix+owner.Name, headRecord), []byte(head)))
		if err != nil || r.Newest() == nil {
			return
		}
		if r.Lock != nil && (leaseOf(*r.Lock) < 0 || leaseOf(*r.Lock) > DefaultLease) {
			t.Fatalf("the lock holds for %s", leaseOf(*r.Lock))
		}
		record := &release.Record{Release: r, Revision: *r.Current()}
		compressed := release.Deflate([]byte(blob))
		record.Revision.Content = release.Blob{ID: "a", Chunks: 1, SHA256: digest(compressed)}
		if record.Revision.Outcome.ID != "" {
			record.Revision.Outcome = record.Revision.Content
		}
		fetched := Fetched{chunks: chunks{kube.Secrets.Ref(owner.Namespace, chunkName(owner.Name, "a", 0)): compressed}}
		if fetched.Decode(record); record.Err != nil {
			return
		}
		for _, o := range slices.Concat(record.Content.Lists()...) {
			if !object.Is(o.Node) || o.Name() == "" {
				t.Fatalf("%s passed for an object", o)
			}
		}
		stored, err := marshal(record.Content)
		if err := cmp.Or(err, release.Unmarshal(stored, &release.Content{})); err != nil {
			t.Fatalf("the content does not survive being stored: %v", err)
		}
	})
}
