package chart

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/values"
)

func TestReusePasswords(t *testing.T) {
	for _, password := range []string{
		"randAlphaNum 16", "randAlphaNum 16 | lower", "randAlphaNum 16 | shuffle", "randAlphaNum 16 | b64enc", "randAlphaNum 16 | sha256sum",
		"randInt 100000 999999", "uuidv4", "print (randAlpha 12) (randNumeric 4)",
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{
			"Chart.yaml": "{apiVersion: v2, name: db, version: 1.0.0}",
			"templates/db.yaml": "{{ $p := " + password + " }}\napiVersion: v1\nkind: Secret\nmetadata: {name: db, namespace: prod}\n" +
				`stringData: {url: "postgres://app:{{ $p }}@{{ .Values.host }}/db"}`,
		} {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		at, err := fetch.Local(dir)
		if err != nil {
			t.Fatal(err)
		}
		src, err := Load(at)
		if err != nil {
			t.Fatal(err)
		}
		url := func(host string, kept ...object.Object) object.Object {
			in := source.Input{Name: "db", Namespace: "prod", Offline: true}
			in.Overrides = []values.Override{{Flag: values.Set, Arg: "host=" + host}}
			rendered, err := src.Render(t.Context(), in)
			if err == nil {
				rendered, err = source.ReusePasswords(t.Context(), src, in, rendered, kept)
			}
			if err != nil {
				t.Fatalf("%s: %v", password, err)
			}
			return manifest.Normalize(rendered.Objects[0], nil)
		}
		kept := url("old-host")
		want := strings.Replace(decodedText(document.NewString(kept.GetText("data", "url"))), "old-host", "new", 1)
		if got := decodedText(document.NewString(url("new", kept).GetText("data", "url"))); got != want {
			t.Errorf("%s: got %s, want %s", password, got, want)
		}
	}
}
