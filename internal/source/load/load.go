// Package load turns a path or an address into a source. The command line, a
// stack and the controller all get their packages here, in three steps:
//
//  1. The caller fills a [Spec], which says where the package is, and what may be read to load it.
//  2. [Finder.Open] finds the files, checks their signature and version, and picks the kind of source.
//  3. The caller reads the values, and lays the [Stages] that follow a render, such as patches, over the source.
//
// Values are no part of the Spec, because their grammar depends on the kind of source. Stages are
// none either, so that many releases can share one opened chart.
//
// To add a kind of source, implement [source.Source] and list it in kinds.
package load

import (
	"errors"
	"fmt"
	"strings"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/hullpkg"
	"hull.dev/hull/internal/source/manifests"
)

// kind is a kind of source, with the file that makes a directory one.
type kind struct {
	markerFile string
	load       func(fetch.Location) (source.Source, error)
}

// kinds lists every kind of package. A directory is of the first kind whose manifest it has.
var kinds = []kind{
	{hullpkg.Manifest, hullpkg.Load},
	{chart.Manifest, chart.Load},
}

// ErrNotPackage means that a directory has the manifest of no kind.
var ErrNotPackage = errors.New("not a hull package")

// Load reads a package of any kind. It reads through the location's file system, and no other.
func Load(at fetch.Location) (source.Source, error) {
	at, err := at.Unpacked()
	if err != nil {
		return nil, err
	}
	for _, kind := range kinds {
		found, err := at.Stat(kind.markerFile)
		if err != nil {
			return nil, err
		}
		if found != nil {
			return kind.load(at)
		}
	}
	lacking := at.Spell(strings.Join(MarkerFiles(), ", and no "))
	return nil, fmt.Errorf("%s is %w: there is no %s", at.Spell("."), ErrNotPackage, lacking)
}

// loadPackageOrManifests is Load, but it reads what is no package as plain manifests. An archive must hold a package.
func loadPackageOrManifests(at fetch.Location) (source.Source, error) {
	src, packageErr := Load(at)
	if !errors.Is(packageErr, ErrNotPackage) || at.Packed {
		return src, packageErr
	}
	src, err := manifests.Load(at)
	if errors.Is(err, manifests.ErrNoFile) { // With no YAML there at all, the user more likely meant a package.
		return nil, packageErr
	}
	return src, err
}

// MarkerFiles returns the names of the files that make a directory a package.
func MarkerFiles() (names []string) {
	for _, kind := range kinds {
		names = append(names, kind.markerFile)
	}
	return names
}
