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

	"github.com/Masterminds/semver/v3"
	jsonv1 "github.com/go-json-experiment/json/v1"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/errdef"
	oci "oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/errcode"

	"hull.dev/hull/internal/release"
)

// The media types of an artifact's config and of its one layer.
const (
	hullConfig  = "application/vnd.hull.config.v1+json"
	hullArchive = "application/vnd.hull.package.v1.tar+gzip"
	helmsConfig = "application/vnd.cncf.helm.config.v1+json"
	helmsChart  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
	// A signed one has a second layer.
	helmsProvenance = "application/vnd.cncf.helm.chart.provenance.v1.prov"
)

// connect takes a registry on loopback that does not speak TLS as it is, like Docker.
func (c *Client) connect(ctx context.Context, host string) (client *auth.Client, plainHTTP bool, err error) {
	base, err := c.TLS.client()
	if err != nil {
		return nil, false, err
	}
	credential, err := c.credentialFor(host)
	if err != nil {
		return nil, false, err
	}
	client = &auth.Client{Client: base, Cache: auth.NewCache(), Credential: credential}
	client.SetUserAgent("hull")

	name, _, _ := net.SplitHostPort(host)
	if c.PlainHTTP || c.guarded() || name != "localhost" && !net.ParseIP(name).IsLoopback() {
		return client, c.PlainHTTP, nil
	}
	probe, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+host+"/v2/", nil)
	if err != nil {
		return nil, false, err
	}
	response, err := base.Do(probe)
	if err == nil {
		response.Body.Close()
	}
	// A server that knows no TLS may answer its greeting with anything at all.
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	alert, _ := errors.AsType[*net.OpError](err)
	speaksTLS := err == nil || untrusted || alert != nil && alert.Op == "remote error"
	return client, !speaksTLS, nil
}

func (c *Client) repositoryAt(ctx context.Context, address string) (*remote.Repository, error) {
	repository, err := remote.NewRepository(strings.ReplaceAll(strings.TrimPrefix(address, "oci://"), "+", "_"))
	if err != nil {
		return nil, err
	}
	repository.Client, repository.PlainHTTP, err = c.connect(ctx, repository.Reference.Registry)
	return repository, err
}

// fetchOCI reads a tag once. All else goes by digests that the manifest gives, so a tag that moves meanwhile changes nothing.
func (c *Client) fetchOCI(ctx context.Context, request Request) (fetched Fetched, err error) {
	repository, err := c.repositoryAt(ctx, request.Source)
	if err != nil {
		return fetched, err
	}
	// With the archive's own digest, it does not matter where a tag has moved.
	if !c.Trust.Asks() && !c.WithProvenance {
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
	if fetched.Archive, fetched.Digest = layer.Archive, layer.Digest; err != nil || !c.needsProvenance() {
		return fetched, err
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool { return layer.MediaType == helmsProvenance })
	if i < 0 {
		return fetched, errNoProvenance
	}
	if fetched.Provenance, err = readSmall(ctx, repository, manifest.Layers[i]); err != nil {
		return fetched, err
	}
	file := ""
	if version := strings.ReplaceAll(tag, "_", "+"); isVersion(version) {
		file = path.Base(repository.Reference.Repository) + "-" + version + ".tgz"
	}
	return fetched, c.Trust.Check(&fetched, file)
}

func (c *Client) fetchLayer(ctx context.Context, repository *remote.Repository, layer ocispec.Descriptor, wanted string) (Fetched, error) {
	if cached, found := c.cached(layer.Digest.String()); found && (wanted == "" || wanted == cached.Digest) {
		return cached, nil
	}
	body, err := repository.Fetch(ctx, layer)
	if err != nil {
		return Fetched{}, err
	}
	defer body.Close()
	return c.receive(path.Base(repository.Reference.Repository), body, layer.Size, layer.Digest.String(), wanted)
}

// findManifest returns one that has an archive.
func findManifest(ctx context.Context, repository *remote.Repository, tag string) (ociManifest, error) {
	manifest, err := readManifest(ctx, repository, tag)
	if errors.Is(err, errdef.ErrNotFound) {
		err = fmt.Errorf("the registry has no %s of it", tag)
	}
	const mostTried = 16
	top := manifest.top
	for _, listed := range manifest.Manifests[:min(len(manifest.Manifests), mostTried)] {
		if err == nil && manifest.archive() < 0 {
			manifest, err = readManifest(ctx, repository, listed.Digest.String())
		}
	}
	if manifest.top = top; err == nil && manifest.archive() < 0 {
		err = fmt.Errorf("%s is neither a hull package nor a Helm chart", tag)
	}
	return manifest, err
}

// ociManifest is a manifest, or an image index, in which a mirror may have wrapped one.
type ociManifest struct {
	Layers    []ocispec.Descriptor `json:"layers"`
	Manifests []ocispec.Descriptor `json:"manifests"`
	// top is what the reference named, and so what a signature is for.
	top ocispec.Descriptor
}

func readManifest(ctx context.Context, repository *remote.Repository, reference string) (manifest ociManifest, err error) {
	top, data, err := oras.FetchBytes(ctx, repository, reference, oras.DefaultFetchBytesOptions) // It checks the digest.
	if manifest.top = top; err != nil {
		return manifest, err
	}
	err = jsonv1.Unmarshal(data, &manifest)
	return manifest, err
}

// archive returns the index of the layer that is a package, or -1.
func (m ociManifest) archive() int {
	return slices.IndexFunc(m.Layers, func(layer ocispec.Descriptor) bool {
		return slices.Contains([]string{hullArchive, helmsChart, "application/tar+gzip"}, layer.MediaType)
	})
}

// isVersion is false for a tag such as 4815162 or 2026.12, which a looser reading would take for a very high version.
func isVersion(tag string) bool {
	_, err := semver.StrictNewVersion(strings.TrimPrefix(tag, "v"))
	return err == nil
}

// chooseTag spells a version's + as _, since a tag cannot hold one.
func (c *Client) chooseTag(ctx context.Context, repository *remote.Repository, request Request) (string, error) {
	if given := repository.Reference.Reference; given != "" {
		if version := strings.ReplaceAll(given, "_", "+"); request.Version != "" && isVersion(version) && !Meets(version, request.Version) {
			return "", &RefusedError{fmt.Errorf("the tag %s does not meet the version %q", given, request.Version)}
		}
		return given, nil
	}
	// Not every registry lets everyone list its tags.
	if exact := strings.ReplaceAll(request.Version, "+", "_"); exact != "" && !strings.ContainsAny(exact, "^~<>=*|, ") {
		if _, err := repository.Resolve(ctx, exact); err == nil {
			return exact, nil
		}
	}
	tags, err := c.tags.Get(request.Source, func() ([]string, error) { return oci.Tags(ctx, repository) })
	if err != nil {
		return "", err
	}
	var versions []string
	for _, tag := range tags {
		versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
	}
	hasLatest := slices.Contains(versions, "latest")
	version, err := highest(slices.DeleteFunc(versions, func(tag string) bool { return !isVersion(tag) }), request.Version)
	if request.Version == "" && hasLatest && (request.PreferLatest || err != nil) {
		return "latest", nil
	}
	return strings.ReplaceAll(version, "+", "_"), err
}

func (c *Client) withLoginHint(err error, address string) error {
	refusal, answered := errors.AsType[*errcode.ErrorResponse](err)
	unknown := errors.Is(err, auth.ErrBasicCredentialNotFound) || answered && refusal.StatusCode == http.StatusUnauthorized
	if unknown && !c.guarded() {
		return fmt.Errorf("%w; log in with hull login %s", err, HostOf(Redacted(address)))
	}
	return err
}

// HostOf returns the host and port of an address.
func HostOf(address string) string {
	_, rest, hasScheme := strings.Cut(address, "://")
	if hasScheme {
		address = rest
	}
	host, _, _ := strings.Cut(address, "/")
	return host[strings.LastIndex(host, "@")+1:]
}
