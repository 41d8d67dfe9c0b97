package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	oci "oras.land/oras-go/v2/registry"

	"hull.dev/hull/internal/data/document"
)

// Listing has the versions that a source offers, by the package's name. An OCI address is
// that of one package, which has the empty name.
type Listing map[string][]Listed

// Listed is one version of a package.
type Listed struct {
	Version string
	// Archive is the full address of its archive, without credentials. It is empty in an OCI registry.
	Archive string
}

// ErrNoIndex means that a server has answered, and has no index.yaml at that address.
var ErrNoIndex = errors.New("it has no index.yaml")

// List asks a repository or an OCI registry, by its address, what it offers now. It never goes by the cache on disk.
// A later Fetch from the same address uses this answer.
func (c *Client) List(ctx context.Context, address string) (Listing, error) {
	if err := c.checkAllowed(address); err != nil {
		return nil, err
	}
	list := c.listIndex
	if IsOCI(address) {
		list = c.listTags
	}
	listing, err := list(ctx, address)
	if status, ok := errors.AsType[*statusError](err); ok && status.code == http.StatusNotFound {
		return nil, ErrNoIndex
	}
	if err != nil {
		return nil, errors.New(Redacted(c.withLoginHint(err, address).Error()))
	}
	return listing, nil
}

func (c *Client) listIndex(ctx context.Context, address string) (Listing, error) {
	r, err := c.Repository(address)
	if err != nil {
		return nil, err
	}
	index, err := c.freshIndex(ctx, r)
	if err != nil {
		return nil, err
	}
	listing := Listing{}
	for name, entries := range index {
		for _, entry := range entries {
			listed := Listed{Version: entry.GetText("version")}
			if archive, err := r.resolve(entry.Get("urls").At(0).GetText()); err == nil { // Otherwise Fetch says what is wrong.
				listed.Archive = Redacted(archive.String())
			}
			listing[name] = append(listing[name], listed)
		}
	}
	return listing, nil
}

// freshIndex fetches a repository's index, once in each run. It keeps only what it takes to fetch
// a version, and its notes on changes, since most of a large index is descriptions.
func (c *Client) freshIndex(ctx context.Context, r Repository) (Index, error) {
	return c.updated.Get(r.URL, func() (Index, error) {
		index, err := c.Update(ctx, r)
		for _, entries := range index {
			for i, entry := range entries {
				entries[i] = document.NewMap().
					With("version", copyOfText(entry.Get("version"))).
					With("digest", copyOfText(entry.Get("digest"))).
					With("urls", document.NewList(copyOfText(entry.Get("urls").At(0))))
				if notes := entry.Get("annotations", ChangesAnnotation); notes != nil {
					entries[i] = entries[i].With("annotations", document.NewMap().With(ChangesAnnotation, copyOfText(notes)))
				}
			}
		}
		return index, err
	})
}

// ChangesAnnotation has a version's notes: a text of YAML, with a list of texts or of {kind, description}.
// See https://artifacthub.io/docs/topics/annotations/helm.
const ChangesAnnotation = "artifacthub.io/changes"

// copyOfText returns a node that does not keep the text of the whole file in memory.
func copyOfText(n *document.Node) *document.Node {
	return document.NewString(strings.Clone(n.GetText()))
}

func (c *Client) listTags(ctx context.Context, address string) (Listing, error) {
	if strings.Contains(address, "@") { // The library's error would quote the password.
		return nil, fmt.Errorf("an OCI address cannot hold a login; use hull login %s", HostOf(Redacted(address)))
	}
	repository, err := c.repositoryAt(ctx, address)
	if err != nil {
		return nil, err
	}
	tags, err := c.tags.Get(address, func() ([]string, error) { return oci.Tags(ctx, repository) })
	var listed []Listed
	for _, version := range versionsIn(tags) {
		listed = append(listed, Listed{Version: version})
	}
	return Listing{"": listed}, err
}

// SplitTag returns an OCI address without its tag or digest, and the version that its tag stands for, if any.
func SplitTag(address string) (repository, version string) {
	repository = placeOf(address)
	tag, _, _ := strings.Cut(strings.TrimPrefix(address, repository), "@")
	if version = tagToVersion(strings.TrimPrefix(tag, ":")); !IsVersion(version) {
		version = ""
	}
	return repository, version
}
