package load

import (
	"bytes"
	"maps"
	"path/filepath"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sandbox/sourcetest"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/values"
)

// workingCopy is a package among other things. Whatever says STRAY is read by no render of the environment dev.
var workingCopy = sourcetest.Files{
	"web/hull.yaml": `
apiVersion: hull/v1
name: web
version: 1.0.0
layers:
  - {name: base, source: ../base}
  - {name: extra, source: layers/extra, condition: extra}
  - {name: far, source: "https://ann:STRAY@example.invalid", condition: far}
requires: [{name: db, source: ../STRAY}]
environments:
  all: {valueFiles: [envs/all.yaml], values: {region: north}}
  dev: {inherits: all, profile: small, valueFiles: [envs/dev.yaml]}
  prod: {valueFiles: [envs/prod.yaml], values: {level: STRAY}}`,
	"web/values.yaml": "{level: info, extra: false, far: false}",
	"web/templates/web.yaml": `
apiVersion: v1
kind: ConfigMap
metadata: {name: web}
data:
  values: ${values | toJson}
  motd: ${Files.Get "motd"}
  conf: ${Files.Glob "conf/*" | toJson}`,
	"web/templates/README":                "STRAY",
	"web/conf/a":                          "a",
	"web/envs/all.yaml":                   "level: warn",
	"web/envs/dev.yaml":                   "level: debug",
	"web/envs/prod.yaml":                  "level: STRAY",
	"web/profiles/small/values.yaml":      "size: 1",
	"web/profiles/small/templates/s.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: small}}",
	"web/profiles/large.yaml":             "size: STRAY",
	"web/.env":                            "STRAY",
	"web/.git/config":                     "STRAY",
	"web/layers/extra/hull.yaml":          "{apiVersion: hull/v1, name: extra, version: 1.0.0}",
	"web/layers/extra/templates/e.yaml":   "{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}",
	"base/hull.yaml":                      "{apiVersion: hull/v1, name: base, version: 1.0.0}",
	"base/templates/base.yaml":            "{apiVersion: v1, kind: ConfigMap, metadata: {name: base}}",
	"base/motd":                           "hello",
	"base/notes.txt":                      "STRAY",
	"STRAY/hull.yaml":                     "{apiVersion: hull/v1, name: db, version: 1.0.0}",
}

func inDev(set ...string) source.Input {
	in := source.Input{Name: "web", Namespace: "apps", Inputs: release.Inputs{Environment: "dev"}}
	for _, arg := range set {
		in.Overrides = append(in.Overrides, values.Override{Flag: values.Set, Arg: arg})
	}
	return in
}

func orFatal[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// bundleInDev returns a package's bundle after a render, as it comes back from a record.
func bundleInDev(t *testing.T, src source.Source) source.Bundle {
	t.Helper()
	rendered := orFatal(src.Render(t.Context(), inDev()))(t)
	bundle := orFatal(src.(source.Bundler).Bundle(rendered.Used))(t)
	stored := orFatal(source.Unpack(orFatal(bundle.Pack())(t)))(t)
	if stored.Digest() != bundle.Digest() {
		t.Error("packing changes the digest")
	}
	return stored
}

func openWeb(t *testing.T, files sourcetest.Files) source.Source {
	t.Helper()
	return orFatal(Load(orFatal(fetch.Local(filepath.Join(files.Write(t), "web")))(t)))(t)
}

func TestBundleRendersAsItsPackage(t *testing.T) {
	src := openWeb(t, workingCopy)
	bundle := bundleInDev(t, src)
	for name, data := range bundle.Files {
		if bytes.Contains(data, []byte("STRAY")) {
			t.Errorf("the bundle has %s: %s", name, data)
		}
	}

	reopened := orFatal(Reopen(src.Package(), bundle))(t)
	for _, in := range []source.Input{inDev(), inDev("level=trace"), inDev("extra=true")} {
		want, got := orFatal(src.Render(t.Context(), in))(t), orFatal(reopened.Render(t.Context(), in))(t)
		if a, b := document.NewList(want.Documents()...), document.NewList(got.Documents()...); !document.Equal(a, b) {
			t.Errorf("with %v it renders %s, want %s", in.Overrides, b, a)
		}
	}

	otherProfile := inDev()
	otherProfile.Profile = "large"
	for want, in := range map[string]source.Input{"it was switched off": inDev("far=true"), "holds only the profile": otherProfile} {
		if _, err := reopened.Render(t.Context(), in); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDigestOfBundleFollowsWhatIsRead(t *testing.T) {
	src := openWeb(t, workingCopy)
	digest := bundleInDev(t, src).Digest()
	for file, counts := range map[string]bool{
		"base/motd": true, "web/conf/b": true, "web/envs/dev.yaml": true, "web/layers/extra/values.yaml": true,
		"web/.env": false, "web/envs/prod.yaml": false, "base/notes.txt": false,
	} {
		edited := maps.Clone(workingCopy)
		edited[file] = "edited: true"
		if changed := bundleInDev(t, openWeb(t, edited)).Digest() != digest; changed != counts {
			t.Errorf("an edit of %s changes the digest: %v", file, changed)
		}
	}

	archive := registry.Fetched{Archive: orFatal(artifactOf(src, nil))(t).Archive}
	packed := orFatal(Finder{}.Open(t.Context(), Spec{Address: "web", Fetched: &archive}))(t)
	if bundleInDev(t, packed).Digest() != digest {
		t.Error("the archive of a folder has another digest")
	}
}
