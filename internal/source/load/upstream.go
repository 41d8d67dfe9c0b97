package load

import (
	"context"
	"fmt"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
)

// This file fetches an earlier version of a package. That only serves a check, so it gives up early.

// patience is how long such a download may take.
const patience = 15 * time.Second

// upstream is the repository or registry that a request went to, with the client that has its login.
type upstream struct {
	finder  Finder
	request registry.Request
}

// upstreamOf returns nil for a request that leads to no list of versions.
func (f Finder) upstreamOf(request registry.Request) fetch.Upstream {
	if _, hasVersions := request.AtVersion(""); !hasVersions {
		return nil
	}
	return upstream{f, request}
}

func (u upstream) Locate(ctx context.Context, name, version string) (fetch.Location, error) {
	request, _ := u.request.AtVersion(version)
	return u.finder.locateSoon(ctx, request, name)
}

func (u upstream) Listed(ctx context.Context) []*document.Node {
	return u.finder.Listed(ctx, u.request)
}

// OpenRecorded fetches a package again from the source that a record names, by its digest or commit.
func (f Finder) OpenRecorded(ctx context.Context, pkg release.Package) (source.Source, error) {
	if !registry.IsRemote(pkg.Source.Address) {
		return nil, fmt.Errorf("%s is not an address", document.Printable(pkg.Source.Address))
	}
	client := f.Clone()
	client.Trust = registry.Trust{} // The digest says that it is what was deployed, whether that was signed or not.
	if client.Login.Host == "" {    // Whoever wrote the record has chosen the host, so it gets no login that is for any host.
		client.Login = registry.Login{}
	}
	at, err := Finder{Client: client}.locateSoon(ctx, registry.RequestFor(pkg.Source), pkg.Name)
	if err != nil {
		return nil, err
	}
	if at.From.Digest != pkg.Source.Digest {
		return nil, fmt.Errorf("%s is not what it has now", pkg.Source)
	}
	return Load(at)
}

func (f Finder) locateSoon(ctx context.Context, request registry.Request, name string) (fetch.Location, error) {
	soon, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	fetched, err := f.Fetch(soon, request)
	if err != nil && soon.Err() == context.DeadlineExceeded {
		err = fmt.Errorf("%s did not answer within %s", registry.Redacted(request.Source), patience)
	}
	if err != nil {
		return fetch.Location{}, err
	}
	return f.locateFetched(ctx, fetched, name)
}
