package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch/archive"
)

// resolve reads an address that is absolute, or relative to the repository's index.
func (r Repository) resolve(reference string) (*url.URL, error) {
	base, err := url.Parse(r.URL)
	if err != nil {
		return nil, fmt.Errorf("%s is not an address", Redacted(r.URL))
	}
	address, err := base.JoinPath("/").Parse(reference)
	if err != nil {
		return nil, fmt.Errorf("%s is not an address", Redacted(reference))
	}
	if address.RawQuery == "" && sameOrigin(address, base) { // The query may be a token that each file needs.
		address.RawQuery = base.RawQuery
	}
	return address, nil
}

func (r Repository) send(ctx context.Context, method string, address *url.URL, body []byte) (*http.Response, error) {
	client, err := r.client()
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if r.hasLoginFor(address) {
		request.SetBasicAuth(r.Username, r.Password)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.New(Redacted(err.Error()))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		response.Body.Close()
		return nil, &statusError{address, response.StatusCode, response.Status}
	}
	return response, nil
}

// statusError is an HTTP answer that is no success.
type statusError struct {
	address *url.URL
	code    int
	status  string
}

func (e *statusError) Error() string {
	return fmt.Sprintf("%s answered %s", Redacted(e.address.String()), e.status)
}

// hasLoginFor is false for any origin but the repository's own, since an index can list archives on any host.
func (r Repository) hasLoginFor(address *url.URL) bool {
	if !r.hasLogin() {
		return false
	}
	own, err := url.Parse(r.URL)
	return err == nil && sameOrigin(own, address)
}

// fetchHTTP fetches an archive by its own address, or a package through a repository's index.
func (c *Client) fetchHTTP(ctx context.Context, request Request) (Fetched, error) {
	where, name := request.Source, request.Name
	if !IsRemote(where) && name == "" {
		where, name, _ = strings.Cut(where, "/")
	}
	r, err := c.Repository(where)
	if err != nil {
		return Fetched{}, err
	}
	if archive.HasExtension(withoutQuery(where)) {
		return c.fetchArchive(ctx, r, where, request.Digest)
	}
	if name == "" {
		fetched, err := c.fetchArchive(ctx, r, where, request.Digest)
		if err != nil {
			err = fmt.Errorf("%w; for a repository, use hull repo add and then REPO/NAME", err)
		}
		return fetched, err
	}

	index, err := c.indexFor(ctx, r, IsRemote(where), name, request.Version)
	if err != nil {
		return Fetched{}, err
	}
	entry, err := index.find(name, request.Version)
	if err != nil {
		return Fetched{}, err
	}
	address := entry.Get("urls").At(0).GetText()
	listed := strings.TrimPrefix(strings.ToLower(entry.GetText("digest")), "sha256:")
	if listed != "" {
		listed = "sha256:" + listed
	}
	switch {
	case address == "":
		return Fetched{}, fmt.Errorf("the index gives no address for version %s", entry.GetText("version"))
	case IsOCI(address):
		return c.Fetch(ctx, Request{Source: address, Digest: request.Digest})
	}
	return c.fetchArchive(ctx, r, address, listed, request.Digest)
}

// indexFor returns the index in which to look for a version of a package. A repository that is given
// by its address is asked once in each run. One that is given by its name has the index
// of its last update, as in Helm, unless that lacks the version.
func (c *Client) indexFor(ctx context.Context, r Repository, byAddress bool, name, version string) (Index, error) {
	if byAddress && !c.KeepIndexes {
		return c.freshIndex(ctx, r)
	}
	index, err := c.Index(ctx, r)
	if err != nil {
		return index, err
	}
	if _, err := index.find(name, version); err != nil {
		return c.Update(ctx, r)
	}
	return index, nil
}

// fetchArchive returns an archive that has each of the digests that is not empty. It looks for the first in the cache.
func (c *Client) fetchArchive(ctx context.Context, r Repository, reference string, digests ...string) (Fetched, error) {
	address, err := r.resolve(reference)
	if err != nil {
		return Fetched{}, err
	}
	if len(c.Trust.Keys) > 0 {
		return Fetched{}, ErrNotOCI
	}
	if err := c.checkAllowed(address.String()); err != nil {
		return Fetched{}, err
	}
	if r, err = c.serving(r, address); err != nil {
		return Fetched{}, err
	}
	withheld := r.hasLogin() && !r.hasLoginFor(address)
	file := path.Base(address.Path)
	fetched, found := c.cached(digests[0])
	if !found || checkDigest(fetched.Digest, digests...) != nil {
		response, err := r.send(ctx, http.MethodGet, address, nil)
		if withheld && refusesAccess(err) {
			err = fmt.Errorf("%w; a repository's login goes to no other host, so add this one as a repository of its own", err)
		}
		if err != nil {
			return Fetched{}, err
		}
		defer response.Body.Close()
		if fetched, err = c.receive(file, response.Body, response.ContentLength, digests...); err != nil {
			return Fetched{}, err
		}
	}
	fetched.From.Address = address.String()
	if !c.needsProvenance() {
		return fetched, nil
	}
	if fetched.Provenance, err = r.provenanceOf(ctx, *address); err != nil {
		return Fetched{}, err
	}
	err = c.Trust.Check(&fetched, file)
	return fetched, err
}

// serving returns the repository whose settings are for an archive that r lists. That is r, unless
// the archive is on another host, and in a repository that has a login of its own.
func (c *Client) serving(r Repository, archive *url.URL) (Repository, error) {
	own, err := url.Parse(r.URL)
	if err != nil || sameOrigin(own, archive) {
		return r, err
	}
	other, _, err := c.knownRepository(archive.String())
	if err != nil || !other.hasLogin() {
		return r, err
	}
	other.TLS = other.over(c.TLS)
	return other, nil
}

func refusesAccess(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden}, status.code)
}

// Get returns a small file from an http or https address, such as one of values.
func (c *Client) Get(ctx context.Context, where string) ([]byte, error) {
	r, err := withUser(Repository{URL: where})
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(r.URL)
	if err != nil {
		return nil, err
	}
	r.CAFile, r.Insecure = c.TLS.CAFile, c.TLS.Insecure
	response, err := r.send(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return document.ReadAll(Redacted(where), response.Body, document.MaxFileSize)
}

// upload uses ChartMuseum's API, since the format of an HTTP repository has none of its own for that.
func (c *Client) upload(ctx context.Context, nameOrURL, what string, data []byte) (string, error) {
	r, err := c.Repository(nameOrURL)
	if err != nil {
		return "", err
	}
	address, err := url.Parse(r.URL)
	if err != nil {
		return "", err
	}
	address.Path = path.Join("/api", address.Path, what)
	response, err := r.send(ctx, http.MethodPost, address, data)
	if err != nil {
		return "", fmt.Errorf("%w; to a repository of static files, copy the archive and run hull repo index", err)
	}
	return Redacted(r.URL), response.Body.Close()
}
