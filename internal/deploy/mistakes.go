package deploy

import (
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// This file refuses the upgrades that are more likely a slip than meant.

// ErrToManifests refuses an upgrade from what is probably the wrong folder.
var ErrToManifests = errors.New("an upgrade to plain manifests would delete every object that they lack")

// PostRendererError refuses an upgrade that would drop a post-renderer's changes by oversight.
type PostRendererError struct {
	Program string
}

func (e *PostRendererError) Error() string {
	return fmt.Sprintf("the release went through the post-renderer %s, and this run names none", document.Printable(e.Program))
}

// checkSource refuses a request that forgets the deployed revision's post-renderer, or replaces its package with plain manifests.
func checkSource(deployed *release.Record, request Request) error {
	program := deployed.Content.Inputs.PostRenderer
	if program != "" && request.Values.PostRenderer == nil {
		return &PostRendererError{program}
	}
	if request.ToManifests || request.Wrapped {
		return nil
	}
	was := deployed.Revision
	wasPackage := was.Number > 0 && !was.Package.Manifests
	if wasPackage && request.Source.Package().Manifests {
		return fmt.Errorf("release %s was installed from the package %s: %w",
			request.Name, document.Printable(was.Package.Name), ErrToManifests)
	}
	return nil
}

// sharesNothing reports whether an upgrade would delete every object that is deployed.
func sharesNothing(deployed, next []object.Object) bool {
	index := object.Index(next)
	stays := func(o object.Object) bool { return index[o.ID()].Exists() }
	return len(deployed) > 0 && !slices.ContainsFunc(deployed, stays)
}
