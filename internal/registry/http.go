package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"strings"

	"hull.dev/hull/internal/archive"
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
	if direct, _, _ := strings.Cut(where, "?"); archive.HasExtension(direct) {
		return c.fetchArchive(ctx, r, where, request.Digest)
	}
	if name == "" {
		return Fetched{}, errors.New("an address must be that of a .tgz; for a repository, use hull repo add and then REPO/NAME")
	}

	// A repository that is named has the index of its last update, as in Helm. That is fetched anew if it lacks the version.
	load := c.Index
	if IsRemote(where) {
		load = c.Update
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
	address, listed := entry.Get("urls").At(0).GetText(), strings.TrimPrefix(entry.GetText("digest"), "sha256:")
	if listed != "" {
		listed = "sha256:" + listed
	}
	switch cached, found := c.cached(listed); {
	case found && request.Digest == "":
		return cached, nil
	case address == "":
		return Fetched{}, fmt.Errorf("the index gives no address for version %s", entry.GetText("version"))
	case strings.HasPrefix(address, "oci://"):
		return c.fetchOCI(ctx, Request{Source: address, Digest: request.Digest})
	}
	return c.fetchArchive(ctx, r, address, listed, request.Digest)
}

func (c *Client) fetchArchive(ctx context.Context, r Repository, reference string, digests ...string) (Fetched, error) {
	address, err := r.resolve(reference)
	if err != nil {
		return Fetched{}, err
	}
	response, err := r.send(ctx, http.MethodGet, address, nil)
	if err != nil {
		return Fetched{}, err
	}
	defer response.Body.Close()
	return c.receive(path.Base(address.Path), response.Body, response.ContentLength, digests...)
}

// upload speaks ChartMuseum's API, which is the one that HTTP repositories have for it.
func (c *Client) upload(ctx context.Context, nameOrURL string, data []byte) (string, error) {
	r, err := c.Repository(nameOrURL)
	if err != nil {
		return "", err
	}
	address, err := url.Parse(r.URL)
	if err != nil {
		return "", err
	}
	address.Path = path.Join("/api", address.Path, "charts")
	response, err := r.send(ctx, http.MethodPost, address, data)
	if err != nil {
		return "", fmt.Errorf("%w; to a repository of static files, copy the archive and run hull repo index", err)
	}
	return Redacted(r.URL), response.Body.Close()
}
