package registry

import (
	"context"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source/fetch/archive"
)

// This file finds the other versions of a package that has been fetched.

// AtVersion returns the request for another version of the same package.
// It reports false for git and for the address of an archive, since only a repository or a registry lists versions.
func (r Request) AtVersion(version string) (Request, bool) {
	if IsOCI(r.Source) {
		return Request{Source: placeOf(r.Source), Version: version}, true
	}
	_, name := r.inRepository()
	return Request{Source: r.Source, Name: r.Name, Version: version}, name != ""
}

// inRepository returns the HTTP repository and the name that a request asks for. The name is empty if it asks elsewhere.
func (r Request) inRepository() (repository, name string) {
	switch {
	case IsOCI(r.Source), IsGit(r.Source), archive.HasExtension(withoutQuery(r.Source)):
		return "", ""
	case !IsRemote(r.Source) && r.Name == "":
		repository, name, _ = strings.Cut(r.Source, "/")
		return repository, name
	}
	return r.Source, r.Name
}

// Listed returns what an HTTP repository's index says of each version of a package, the newest first, or nil.
// After a Fetch of the same request, it reads the index that was used for that.
func (c *Client) Listed(ctx context.Context, request Request) []*document.Node {
	where, name := request.inRepository()
	if name == "" {
		return nil
	}
	r, err := c.Repository(where)
	if err != nil {
		return nil
	}
	index, _ := c.indexFor(ctx, r, IsRemote(where), name, request.Version) // Without one, there are no entries.
	return index.Versions(name)
}

// RequestFor returns the request for just what was fetched from an origin, wherever its tag or branch has moved since.
func RequestFor(origin release.Origin) Request {
	switch {
	case IsGit(origin.Address):
		return Request{Source: origin.Address, Ref: origin.Digest}
	case IsOCI(origin.Address):
		return Request{Source: placeOf(origin.Address) + "@" + origin.Digest}
	}
	return Request{Source: origin.Address, Digest: origin.Digest}
}
