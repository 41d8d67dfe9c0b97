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
	if address.RawQuery == "" && sameOrigin(address, base) { // A signed address needs its signature for each file.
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
	if home, err := url.Parse(r.URL); err == nil && sameOrigin(home, address) && r.Username+r.Password != "" {
		request.SetBasicAuth(r.Username, r.Password)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, errors.New(Redacted(err.Error()))
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		response.Body.Close()
		return nil, fmt.Errorf("%s answered %s", Redacted(address.String()), response.Status)
	}
	return response, nil
}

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

	// A repository that is named has the index of its last update, as in Helm. That is fetched anew if it lacks the version.
	load := c.Index
	if IsRemote(where) && !c.KeepIndexes {
		load = func(ctx context.Context, r Repository) (Index, error) {
			return c.updated.Get(r.URL, func() (Index, error) { return c.Update(ctx, r) })
		}
	}
	index, err := load(ctx, r)
	if _, missing := index.find(name, request.Version); err == nil && missing != nil && !IsRemote(where) {
		index, err = c.Update(ctx, r)
	}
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
	case strings.HasPrefix(address, "oci://"):
		return c.Fetch(ctx, Request{Source: address, Digest: request.Digest})
	}
	return c.fetchArchive(ctx, r, address, listed, request.Digest)
}

// fetchArchive takes the archive from the cache if the first of the digests is there, and agrees with the others.
func (c *Client) fetchArchive(ctx context.Context, r Repository, reference string, digests ...string) (Fetched, error) {
	address, err := r.resolve(reference)
	if err != nil {
		return Fetched{}, err
	} else if len(c.Trust.Keys) > 0 {
		return Fetched{}, ErrNotOCI
	} else if err := c.checkAllowed(address.String()); err != nil {
		return Fetched{}, err
	}
	file := path.Base(address.Path)
	fetched, found := c.cached(digests[0])
	if !found || slices.ContainsFunc(digests, func(wanted string) bool { return wanted != "" && wanted != fetched.Digest }) {
		response, err := r.send(ctx, http.MethodGet, address, nil)
		if err != nil {
			return Fetched{}, err
		}
		defer response.Body.Close()
		if fetched, err = c.receive(file, response.Body, response.ContentLength, digests...); err != nil {
			return Fetched{}, err
		}
	}
	if fetched.From.Address = address.String(); !c.needsProvenance() {
		return fetched, nil
	}
	if fetched.Provenance, err = r.provenanceOf(ctx, *address); err != nil {
		return Fetched{}, err
	}
	return fetched, c.Trust.Check(&fetched, file)
}

func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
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

// upload speaks ChartMuseum's API, which is the one that HTTP repositories have for it.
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
