package store

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

func TestBlobOfManyChunks(t *testing.T) {
	s := newSite(t)
	noise := make([]byte, 2*chunkSize+1000)
	rand.Read(noise)
	notes := base64.StdEncoding.EncodeToString(noise)
	revision := s.record(s.lock(s.direct, "ann", DefaultLease), release.Deployed, release.Content{Notes: notes})
	s.wantSecrets(4)

	record, err := s.flaky.Load(t.Context(), s.head(), revision)
	if s.must(err); record.Content.Notes != notes || len(s.proxy.Requests()) != 1 {
		t.Errorf("read %d of %d bytes, in %d requests", len(record.Content.Notes), len(notes), len(s.proxy.Requests()))
	}

	forged := revision
	forged.Content.Chunks--
	_, err = s.direct.Load(t.Context(), s.head(), forged)
	s.wantCorrupt(err, "checksum")

	middle := chunkName("web", revision.Content.ID, 1)
	_, err = s.direct.Client.Delete(t.Context(), kube.Secrets.Ref(s.namespace, middle).Object(), nil)
	s.must(err)
	_, err = s.direct.Load(t.Context(), s.head(), revision)
	s.wantCorrupt(err, middle)
	s.fails(err, ErrPartMissing)
}

func TestSweepAndPurge(t *testing.T) {
	s := newSite(t)
	_, neighbour, err := encodeBlob(object.Owner{Namespace: s.namespace, Name: "web-2"}, release.Content{})
	s.must(err)
	_, err = s.direct.Client.Create(t.Context(), neighbour[0], writeOptions)
	s.must(err)

	w := s.lock(s.direct, "ann", DefaultLease)
	s.record(w, release.Superseded, release.Content{})
	s.record(w, release.Deployed, release.Content{Inventory: []release.InventoryEntry{{}, {}}})
	outcome, err := w.Put(t.Context(), release.Outcome{Inventory: []release.InventoryEntry{{}}})
	s.must(err)
	_, err = w.Put(t.Context(), release.Content{Notes: "never named"})
	s.must(err)
	s.must(w.Update(t.Context(), func(r *release.Release) {
		r.Revisions = r.Revisions[1:]
		r.Newest().Outcome = outcome
	}))
	s.wantSecrets(6)

	s.must(w.Sweep(t.Context()))
	s.wantSecrets(4)
	record, err := s.direct.Load(t.Context(), s.head(), *s.head().Deployed())
	if s.must(err); len(record.Inventory()) != 1 {
		t.Errorf("holdings %v, want those of the outcome", record.Inventory())
	}

	s.must(w.Purge(t.Context()))
	if s.wantSecrets(1); s.head().Stored() {
		t.Error("the head outlived Purge")
	}
}

func TestSweepOfAFirstRun(t *testing.T) {
	s := newSite(t)
	w := s.lock(s.flaky, "ann", DefaultLease)
	s.record(w, release.Deployed, release.Content{})
	before := len(s.proxy.Requests())
	if s.must(w.Sweep(t.Context())); len(s.proxy.Requests()) != before {
		t.Errorf("with nothing to sweep, it sent %v", s.proxy.Requests()[before:])
	}

	_, err := w.Put(t.Context(), release.Content{Notes: "never named"})
	s.must(err)
	s.wantSecrets(3)
	s.must(w.Sweep(t.Context()))
	s.wantSecrets(2)
}

func TestBadHeadsHideNoOther(t *testing.T) {
	s := newSite(t)
	s.record(s.lock(s.direct, "ann", DefaultLease), release.Deployed, release.Content{})
	bad := []struct{ name, payload, want string }{
		{"garbage", "hunter2", "does not hold a release"},
		{"formatless", `{"revisions":[]}`, "does not hold a release"},
		{"mistyped", `{"format":1,"revisions":"hunter2"}`, "does not hold a release"},
		{"future", `{"format":2,"revisions":{"a":1}}`, "format 2, and this hull reads up to 1; upgrade hull"},
	}
	for _, c := range bad {
		secret := newSecret(object.Owner{Namespace: s.namespace, Name: c.name}, namePrefix+c.name, headRecord)
		_, err := s.direct.Client.Create(t.Context(), withPayload(secret, []byte(c.payload)), writeOptions)
		s.must(err)
		_, err = s.direct.Get(t.Context(), s.namespace, c.name)
		if s.wantCorrupt(err, c.want); err != nil && strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q quotes the record", err)
		}
	}
	releases, corrupt, err := s.direct.List(t.Context(), s.namespace, "")
	if s.must(err); len(releases) != 1 || releases[0].Name != "web" || len(corrupt) != len(bad) {
		t.Errorf("listed %v, and as corrupt %v", releases, corrupt)
	}
}

func TestBadBlobsHideNoOther(t *testing.T) {
	s := newSite(t)
	w := s.lock(s.direct, "ann", DefaultLease)
	records := []*release.Record{
		{Revision: s.record(w, release.Deployed, release.Content{Notes: "good"})},
		{Revision: s.record(w, release.Failed, release.Content{Objects: []object.Object{{Node: document.NewString("text")}}})},
		{Revision: release.Revision{Content: release.Blob{ID: "no),selector", Chunks: 1 << 30}}},
	}
	for _, record := range records {
		record.Release = w.Release()
	}
	s.decode(records, 0)
	if s.must(records[0].Err); records[0].Content.Notes != "good" {
		t.Errorf("notes %q", records[0].Content.Notes)
	}
	s.wantCorrupt(records[1].Err, "not an object")
	s.wantCorrupt(records[2].Err, "missing")
}

func TestSizeLimit(t *testing.T) {
	huge := strings.Repeat(" ", release.MaxRecordSize+1)
	if _, _, err := encodeBlob(object.Owner{}, release.Content{Notes: huge}); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("writing: got error %v", err)
	}
	var compressed bytes.Buffer
	zip := gzip.NewWriter(&compressed)
	if _, err := zip.Write([]byte(huge)); err != nil || zip.Close() != nil {
		t.Fatal(err)
	}
	if _, err := release.Inflate(compressed.Bytes()); err == nil || !strings.Contains(err.Error(), "limit of 64 MiB") {
		t.Errorf("reading: got error %v", err)
	}
}

func TestWhatCannotBeReadIsNotWritten(t *testing.T) {
	dense := release.Content{Notes: strings.Repeat(",", release.MaxRecordValues)}
	if _, _, err := encodeBlob(object.Owner{}, dense); err == nil || !strings.Contains(err.Error(), "limit of 2000000 values") {
		t.Errorf("got error %v", err)
	}
}

func TestDecodeKeepsWithinItsMemoryLimit(t *testing.T) {
	s := newSite(t)
	w := s.lock(s.direct, "ann", DefaultLease)
	revision := s.record(w, release.Deployed, release.Content{Notes: strings.Repeat("x", 1<<20)})
	var records []*release.Record
	for range 5 {
		records = append(records, &release.Record{Release: w.Release(), Revision: release.Revision{Content: revision.Content}})
	}
	s.decode(records, 3<<20)
	if read := slices.DeleteFunc(records, func(r *release.Record) bool { return r.Err != nil }); len(read) != 2 {
		t.Errorf("%d records of over 1 MiB were read into 3 MiB", len(read))
	}
}
