package load

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/Masterminds/semver/v3"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
)

// Finder finds packages on this machine and beyond it. For a confined package it needs no client.
type Finder struct {
	*registry.Client
	// SkipBuilds makes [CurrentSubcharts] mean [CheckedSubcharts].
	SkipBuilds bool
	// OnWarning, if set, gets each warning.
	OnWarning func(text string)
}

// Warn passes a warning on.
func (f Finder) Warn(text string) {
	if f.OnWarning != nil {
		f.OnWarning(text)
	}
}

// Open loads the package of a spec. If only its version is wrong, it returns the package with the error.
func (f Finder) Open(ctx context.Context, spec Spec) (source.Source, error) {
	if spec.mayFetchMissing() {
		return f.openAndFetchMissing(ctx, spec)
	}
	at, err := f.Locate(ctx, spec)
	if err != nil {
		return nil, err
	}
	load := Load
	if spec.Manifests {
		load = loadPackageOrManifests
	}
	src, err := load(at)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkSignedTag(src.Package()), spec.checkVersion(src.Package().Version)); err != nil {
		return src, err
	}
	return f.withSubcharts(ctx, src, at, spec.Subcharts)
}

// mayFetchMissing is false for a confined package, whose dependencies could be anywhere on this machine.
func (s Spec) mayFetchMissing() bool { return s.FetchMissing != nil && s.Confined == nil }

// FetchSource downloads a package and opens it.
func (f Finder) FetchSource(ctx context.Context, request registry.Request) (source.Source, registry.Fetched, error) {
	fetched, err := f.Fetch(ctx, request)
	if err != nil {
		return nil, fetched, err
	}
	src, err := f.Open(ctx, Spec{Address: cmp.Or(request.Name, request.Source), Fetched: &fetched, upstream: f.upstreamOf(request)})
	return src, fetched, err
}

// checkSignedTag refuses a signed package whose tag names another version than it has. A signature
// does not cover the tag, so whoever can push could pass an old, signed version off as a new one.
func checkSignedTag(p release.Package) error {
	tagged := versionInTag(p.Source.Address)
	if p.Source.Signer == "" || tagged == nil {
		return nil
	}
	own, err := semver.NewVersion(p.Version)
	if err != nil || !own.Equal(tagged) {
		return fmt.Errorf("%s holds version %s, which does not match its tag; a signature does not cover the tag",
			p.Source.Address, document.Printable(p.Version))
	}
	return nil
}

// versionInTag returns nil if the address has no tag, or one such as latest.
// A tag cannot hold a plus, so Helm writes an underscore for it.
// See https://github.com/helm/helm/blob/v4.3.2/pkg/registry/reference.go.
func versionInTag(address string) *semver.Version {
	_, tag, _ := strings.Cut(path.Base(address), ":")
	version, err := semver.StrictNewVersion(strings.TrimPrefix(strings.ReplaceAll(tag, "_", "+"), "v"))
	if err != nil {
		return nil
	}
	return version
}
