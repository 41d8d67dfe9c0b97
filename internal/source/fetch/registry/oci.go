package registry

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	oci "oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"

	"hull.dev/hull/internal/release"
)

// The media types of an artifact's config and of its one layer.
const (
	hullConfig  = "application/vnd.hull.config.v1+json"
	hullArchive = "application/vnd.hull.package.v1.tar+gzip"
	helmsConfig = "application/vnd.cncf.helm.config.v1+json"
	helmsChart  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	// A signed artifact has its provenance file as a second layer.
	helmsProvenance = "application/vnd.cncf.helm.chart.provenance.v1.prov"
)

// connect returns a client for HOST[/PATH] in a registry, and whether to use plain HTTP.
// Like Docker, it falls back to that for a registry on loopback that does not speak TLS.
func (c *Client) connect(ctx context.Context, address string) (client *auth.Client, plainHTTP bool, err error) {
	host, given := HostOf(address), c.givenRegistry(address)
	base, err := c.TLS.over(given.TLS).client()
	if err != nil {
		return nil, false, err
	}
	credential, err := c.credentialFor(host, given)
	if err != nil {
		return nil, false, err
	}
	client = &auth.Client{Client: base, Cache: auth.NewCache(), Credential: credential}
	client.SetUserAgent("hull")

	mayFallBack := isLoopback(host) && !c.guarded()
	plainHTTP = c.PlainHTTP || given.PlainHTTP
	if plainHTTP || !mayFallBack {
		return client, plainHTTP, nil
	}
	probe, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/v2/", nil)
	if err != nil {
		return nil, false, err
	}
	response, err := base.Do(probe)
	if err != nil {
		return client, !isTLSRejection(err), nil
	}
	response.Body.Close()
	return client, false, nil
}

func isLoopback(hostAndPort string) bool {
	name, _, _ := net.SplitHostPort(hostAndPort)
	return name == "localhost" || net.ParseIP(name).IsLoopback()
}

// isTLSRejection reports whether an error shows that the server does speak TLS: one side has refused the other.
// The opposite cannot be tested for, since a server without TLS may answer a handshake with anything at all.
func isTLSRejection(err error) bool {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return true
	}
	alert, ok := errors.AsType[*net.OpError](err)
	return ok && alert.Op == "remote error"
}

func (c *Client) repositoryAt(ctx context.Context, address string) (*remote.Repository, error) {
	repository, err := remote.NewRepository(versionToTag(strings.TrimPrefix(address, "oci://")))
	if err != nil {
		return nil, err
	}
	repository.Client, repository.PlainHTTP, err = c.connect(ctx, repository.Reference.Registry+"/"+repository.Reference.Repository)
	return repository, err
}

// fetchOCI resolves a tag only once, and fetches all else by the digests in that manifest.
// So if the tag moves meanwhile, what is fetched is still what was verified.
func (c *Client) fetchOCI(ctx context.Context, request Request) (fetched Fetched, err error) {
	repository, err := c.repositoryAt(ctx, request.Source)
	if err != nil {
		return fetched, err
	}
	// With the archive's own digest, it does not matter where a tag has moved.
	if !c.needsSignatures() {
		if layer, err := repository.Blobs().Resolve(ctx, request.Digest); err == nil {
			return c.fetchLayer(ctx, repository, layer, request.Digest)
		}
	}
	tag, err := c.chooseTag(ctx, repository, request)
	if err != nil {
		return fetched, err
	}
	manifest, err := findManifest(ctx, repository, tag)
	if err != nil {
		return fetched, err
	}
	fetched.From = release.Origin{
		Address: strings.TrimSuffix(placeOf(request.Source)+":"+tag, ":"+manifest.top.Digest.String()),
		Digest:  manifest.top.Digest.String(),
	}
	if err := c.Trust.checkKeys(ctx, repository, manifest.top, &fetched); err != nil {
		return fetched, fmt.Errorf("%s: %w", tag, err)
	}
	layer, err := c.fetchLayer(ctx, repository, manifest.Layers[manifest.archive()], request.Digest)
	if err != nil {
		return fetched, err
	}
	fetched.Archive, fetched.Digest = layer.Archive, layer.Digest
	if !c.needsProvenance() {
		return fetched, nil
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return layer.MediaType == helmsProvenance })
	if i < 0 {
		return fetched, errNoProvenance
	}
	if fetched.Provenance, err = readSmall(ctx, repository, manifest.Layers[i]); err != nil {
		return fetched, err
	}
	file := "" // A tag such as latest does not say under which name the archive was signed.
	if version := tagToVersion(tag); IsVersion(version) {
		file = path.Base(repository.Reference.Repository) + "-" + version + ".tgz"
	}
	err = c.Trust.Check(&fetched, file)
	return fetched, err
}

func (c *Client) fetchLayer(ctx context.Context, repository *remote.Repository, layer ocispec.Descriptor, wanted string) (Fetched, error) {
	cached, found := c.cached(layer.Digest.String())
	if found && checkDigest(cached.Digest, wanted) == nil {
		return cached, nil
	}
	body, err := repository.Fetch(ctx, layer)
	if err != nil {
		return Fetched{}, err
	}
	defer body.Close()
	return c.receive(path.Base(repository.Reference.Repository), body, layer.Size, layer.Digest.String(), wanted)
}

// chooseTag returns the tag or digest of the address or, if it has none, the tag that best meets the request's version.
func (c *Client) chooseTag(ctx context.Context, repository *remote.Repository, request Request) (string, error) {
	if given := repository.Reference.Reference; given != "" {
		return given, checkTagMeets(given, request.Version)
	}
	// An exact version is tried directly, since not every registry lets everyone list its tags.
	if exact := versionToTag(request.Version); exact != "" && !strings.ContainsAny(exact, "^~<>=*|, ") {
		if _, err := repository.Resolve(ctx, exact); err == nil {
			return exact, nil
		}
	}
	tags, err := c.tags.Get(request.Source, func() ([]string, error) { return oci.Tags(ctx, repository) })
	if err != nil {
		return "", err
	}
	version, err := Highest(versionsIn(tags), request.Version)
	mayUseLatest := request.Version == "" && slices.Contains(tags, "latest")
	wantsLatest := request.PreferLatest || err != nil
	if mayUseLatest && wantsLatest {
		return "latest", nil
	}
	return versionToTag(version), err
}

// checkTagMeets refuses a tag that is a version outside a constraint. Any other tag passes.
func checkTagMeets(tag, constraint string) error {
	version := tagToVersion(tag)
	if constraint == "" || !IsVersion(version) {
		return nil
	}
	if !Meets(version, constraint) {
		return &RefusedError{fmt.Errorf("the tag %s does not meet the version %q", tag, constraint)}
	}
	return nil
}
