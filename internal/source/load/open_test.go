package load

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sandbox/sourcetest"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
)

func TestAConfinedPackageStaysInItsRoot(t *testing.T) {
	manifest := func(layer string) string {
		return "{apiVersion: hull/v1, name: web, version: 1.0.0, layers: [{name: base, source: '" + layer + "'}]}"
	}
	const base = "{apiVersion: hull/v1, name: base, version: 1.0.0}"
	dir := sourcetest.Files{
		"root/base/hull.yaml": base, "outside/hull.yaml": base,
		"root/inside/hull.yaml":  manifest("../base"),
		"root/by-path/hull.yaml": manifest("../../outside"),
		"root/by-link/hull.yaml": manifest("../link"),
		"root/by-git/hull.yaml":  manifest("git::../../outside"),
	}.Write(t)
	if err := os.Symlink("../outside", filepath.Join(dir, "root/link")); err != nil {
		t.Fatal(err)
	}
	root, err := os.OpenRoot(filepath.Join(dir, "root"))
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	render := func(spec Spec) error {
		spec.Confined = &Confined{FS: root.FS(), Path: spec.Address}
		src, err := Finder{}.Open(t.Context(), spec)
		if err == nil {
			_, _, err = src.Values(t.Context(), source.Input{})
		}
		return err
	}

	if err := render(Spec{Address: "inside"}); err != nil {
		t.Errorf("a layer inside the root: %v", err)
	}
	for _, spec := range []Spec{{Address: "link"}, {Address: "by-path"}, {Address: "by-link"}, {Address: "by-git"}, {Address: "inside", Signed: true}} {
		if render(spec) == nil {
			t.Errorf("%+v was opened", spec)
		}
	}
}

func TestMissingDependenciesAreFetchedOnlyIfAsked(t *testing.T) {
	dir := sourcetest.Files{
		"db/Chart.yaml":  "{apiVersion: v2, name: db, version: 1.0.0}",
		"web/Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: db, version: 1.0.0, repository: 'file://../db'}]}",
	}.Write(t)
	web := filepath.Join(dir, "web")
	for _, c := range []struct {
		name  string
		spec  Spec
		lacks bool
	}{
		{"not asked", Spec{Address: web}, true},
		{"confined", Spec{Address: web, FetchMissing: new(source.Locked), Confined: &Confined{FS: os.DirFS(dir), Path: "web"}}, true},
		{"asked", Spec{Address: web, FetchMissing: new(source.Locked)}, false},
	} {
		src, err := Finder{Client: &registry.Client{}}.Open(t.Context(), c.spec)
		if err != nil {
			t.Fatal(err)
		}
		if got := lacksDependency(src); got != c.lacks {
			t.Errorf("%s: it lacks its dependency: %v", c.name, got)
		}
	}
}

func TestCheckVersion(t *testing.T) {
	for spec, refused := range map[Spec]bool{
		{Address: "./web"}:                                                 false,
		{Address: "./web", Version: "^1"}:                                  false,
		{Address: "./web", Version: "^2"}:                                  true,
		{Address: "git::https://git.test/web", Version: "main"}:            false,
		{Address: "oci://oci.test/web", Version: "stable"}:                 false,
		{Address: "web", Repository: "oci://oci.test", Version: "stable"}:  false,
		{Address: "oci://oci.test/web:stable", Version: "stable"}:          false,
		{Address: "oci://oci.test/web:stable", Version: "^2"}:              true,
		{Address: "web", Repository: "https://charts.test", Version: "^2"}: true,
	} {
		if err := spec.checkVersion("1.2.0"); (err != nil) != refused {
			t.Errorf("%+v: got %v", spec, err)
		}
	}
}

func TestCheckSignedTag(t *testing.T) {
	for tagAndVersion, refused := range map[string]bool{
		"1.2.0 1.2.0": false, "v1.2.0 1.2.0": false, "1.2.0_b 1.2.0+b": false, "latest 1.2.0": false,
		"2.0.0 1.2.0": true, "2.0.0_b 1.2.0": true, "2.0.0 none": true,
	} {
		tag, version, _ := strings.Cut(tagAndVersion, " ")
		p := release.Package{Version: version, Source: release.Origin{Address: "oci://oci.test/web:" + tag}}
		if err := checkSignedTag(p); err != nil {
			t.Errorf("%s with no signature: %v", tagAndVersion, err)
		}
		p.Source.Signer = "key"
		if err := checkSignedTag(p); (err != nil) != refused {
			t.Errorf("%s: got %v", tagAndVersion, err)
		}
	}
}
