package load

import (
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/source"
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

// lacksDependency reports whether Resolve has to run before the package can render.
func lacksDependency(src source.Source) bool {
	all, _ := Dependencies(src) // The render reports the same error.
	return slices.ContainsFunc(all, func(d source.Dependency) bool { return d.Status == "missing" || d.Status == "wrong version" })
}
