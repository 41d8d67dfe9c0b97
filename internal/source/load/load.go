// Package load turns a path or an address into a source.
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
	manifest string
	load     func(fetch.Location) (source.Source, error)
}

// kinds lists them. The first that fits counts.
var kinds = []kind{
	{hullpkg.Manifest, hullpkg.Load},
	{chart.Manifest, chart.Load},
}

// ErrNotPackage says that a directory is of no kind.
var ErrNotPackage = errors.New("not a hull package")

// Load reads a package of any kind through its location's file system, and no other.
func Load(at fetch.Location) (source.Source, error) {
	at, err := at.Unpacked()
	if err != nil {
		return nil, err
	}
	var lacking []string
	for _, kind := range kinds {
		found, err := at.Stat(kind.manifest)
		if err != nil {
			return nil, err
		}
		if found != nil {
			return kind.load(at)
		}
		lacking = append(lacking, kind.manifest)
	}
	return nil, fmt.Errorf("%s is %w: there is no %s", at.Spell("."), ErrNotPackage, at.Spell(strings.Join(lacking, ", and no ")))
}

// OrManifests is Load for a place that may also hold plain manifests.
func OrManifests(at fetch.Location) (source.Source, error) {
	src, err := Load(at)
	if !errors.Is(err, ErrNotPackage) || at.Packed {
		return src, err
	}
	plain, fault := manifests.Load(at)
	if errors.Is(fault, manifests.ErrNoFile) {
		return nil, err
	}
	return plain, fault
}

// Manifests returns the names of the files that make a directory a package.
func Manifests() (names []string) {
	for _, kind := range kinds {
		names = append(names, kind.manifest)
	}
	return names
}
