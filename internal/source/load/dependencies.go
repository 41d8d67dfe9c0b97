package load

import (
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/chart"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
)

// Dependencies lists a package's dependencies, and fetches none.
func Dependencies(src source.Source) ([]source.Dependency, error) {
	if resolver, ok := src.(source.Resolver); ok {
		return resolver.Dependencies()
	}
	return []source.Dependency{}, nil
}

// Resolve fetches the dependencies of the package in a directory, and writes its lock if that changes.
func (f Finder) Resolve(ctx context.Context, dir string, versions source.Versions) error {
	if isFile(dir) || f.IsRemote(dir) {
		return fmt.Errorf("%s is not a directory, so its dependencies cannot be changed", registry.Redacted(dir))
	}
	src, err := f.Open(ctx, Spec{Address: dir})
	if err != nil {
		return err
	}
	if resolver, ok := src.(source.Resolver); ok {
		return resolver.Resolve(ctx, dir, f, versions)
	}
	return nil
}

// openAndFetchMissing is Open, but it resolves a package that lacks a dependency first.
func (f Finder) openAndFetchMissing(ctx context.Context, spec Spec) (source.Source, error) {
	versions := *spec.FetchMissing
	spec.FetchMissing = nil
	src, err := f.Open(ctx, spec)
	if err != nil || !lacksDependency(src) {
		return src, err
	}
	if err := f.Resolve(ctx, spec.Address, versions); err != nil {
		return nil, err
	}
	return f.Open(ctx, spec)
}

// withSubcharts does what a Spec asks about the subcharts of a chart in a folder. An archive is taken as it was published.
func (f Finder) withSubcharts(ctx context.Context, src source.Source, at fetch.Location, asked Subcharts) (source.Source, error) {
	c, isChart := src.(*chart.Chart)
	switch {
	case !isChart, asked == AnySubcharts:
	case at.Packed, !at.IsDir("."):
	case asked == CurrentSubcharts && !f.SkipBuilds:
		current, err := c.Current(ctx, at, f)
		if err != nil {
			return nil, err
		}
		return current, nil
	case at.Origin == "": // The user cannot build a download.
		for _, stale := range c.Stale(at) {
			f.Warn(stale + ", and is used as it is; hull dependency build replaces it")
		}
	}
	return src, nil
}

// lacksDependency reports whether Resolve has to run before the package can render.
func lacksDependency(src source.Source) bool {
	all, _ := Dependencies(src) // The render reports the same error.
	return slices.ContainsFunc(all, func(d source.Dependency) bool { return d.Status == "missing" || d.Status == "wrong version" })
}
