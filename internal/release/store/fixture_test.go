package store

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/klauspost/compress/gzip"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// Each fixture is the Secrets of a release named web, as a hull once stored
// them. They are never edited: a new field or format gets a new file.
func TestStoredRecordsOpenWhole(t *testing.T) {
	files, _ := filepath.Glob("testdata/format-*.json")
	s, filled := newSite(t), map[string]bool{}
	for _, file := range files {
		data, err := os.ReadFile(file)
		s.must(err)
		list, err := document.FromJSON(data)
		s.must(err)
		stored := map[string][]byte{}
		for _, item := range list.Get("items").Elements() {
			secret, err := s.direct.Client.Create(t.Context(), object.Object{Node: item}.SetText(s.namespace, "metadata", "namespace"), writeOptions)
			s.must(err)
			stored[secret.Label(blobLabel)] = append(stored[secret.Label(blobLabel)], payload(secret)...)
		}

		releases, corrupt, err := s.direct.List(t.Context(), s.namespace, "web")
		if s.must(err); len(releases) != 1 {
			t.Fatalf("%s: listed %v, and as corrupt %v", file, releases, corrupt)
		}
		head := releases[0]
		s.wantWhole(head, stored[""], filled)
		for _, revision := range head.Revisions {
			record, err := s.direct.Load(t.Context(), head, revision)
			s.must(err)
			s.wantWhole(record.Content, s.gunzip(stored[revision.Content.ID]), filled)
			if revision.Outcome.ID != "" {
				s.wantWhole(record.Outcome, s.gunzip(stored[revision.Outcome.ID]), filled)
			}
			if blob := revision.Bundle.Blob; blob.ID != "" {
				bundle, err := s.direct.Bundle(t.Context(), head.Owner, blob)
				s.must(err)
				s.wantWhole(bundle, s.gunzip(stored[blob.ID]), filled)
			}
		}

		w, err := s.direct.Lock(t.Context(), head, "ann", release.Uninstall, DefaultLease)
		s.must(err)
		s.must(w.Purge(t.Context()))
		s.wantSecrets(0)
	}

	if len(filled) == 0 {
		t.Error("there is no fixture")
	}
	for field, ok := range filled {
		if !ok {
			t.Errorf("no fixture fills %s", field)
		}
	}
}

func (s *site) gunzip(compressed []byte) []byte {
	zip, err := gzip.NewReader(bytes.NewReader(compressed))
	s.must(err)
	data, err := io.ReadAll(zip)
	s.must(err)
	return data
}

// wantWhole checks that opened holds all that the stored JSON says.
func (s *site) wantWhole(opened any, stored []byte, filled map[string]bool) {
	s.Helper()
	data, err := marshal(opened)
	s.must(err)
	got, err := document.FromJSON(data)
	s.must(err)
	want, err := document.FromJSON(stored)
	s.must(err)
	for _, change := range diff.Compare(want, got, diff.Options{}) {
		if change.Type != diff.Added {
			s.Errorf("%T: %s was stored as %s, and opens as %s", opened, change.Path, change.Old, change.New)
		}
	}
	noteFilled(reflect.ValueOf(opened), filled)
}

// noteFilled notes, for each stored field that it meets, whether it ever had a value.
func noteFilled(v reflect.Value, filled map[string]bool) {
	switch v = reflect.Indirect(v); v.Kind() {
	case reflect.Slice:
		for i := range v.Len() {
			noteFilled(v.Index(i), filled)
		}
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Tag.Get("json") != "-" && v.Type() != reflect.TypeFor[document.Node]() {
				name := v.Type().Name() + "." + field.Name
				filled[name] = filled[name] || !value.IsZero()
				noteFilled(value, filled)
			}
		}
	}
}
