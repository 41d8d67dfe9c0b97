package load

import (
	"errors"
	"testing/fstest"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/hullpkg"
)

// Reopen loads a package from its bundle. It can read nothing else, and fetch nothing.
//
// Unlike an archive, it hands its encrypted files to the render's decrypter. They come from
// a record, which others may have written, so that should be one that gives stand-ins.
func Reopen(pkg release.Package, bundle source.Bundle) (source.Source, error) {
	files := fstest.MapFS{}
	for name, data := range bundle.Files {
		files[name] = &fstest.MapFile{Data: data}
	}
	at := fetch.Location{FS: files, Dir: ".", Name: pkg.Name, From: pkg.Source, Packed: true, Fetch: fetchNothing}
	if pkg.Chart {
		return chart.Load(at)
	}
	return hullpkg.Reopen(at, bundle.Used)
}

func fetchNothing(registry.Request) (fetch.Location, error) {
	return fetch.Location{}, errors.New("it is remote, and the record lacks it because it was switched off")
}
