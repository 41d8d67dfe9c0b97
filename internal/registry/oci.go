package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
)

// The media types of an artifact's config and of its one layer.
const (
	hullConfig  = "application/vnd.hull.config.v1+json"
	hullArchive = "application/vnd.hull.package.v1.tar+gzip"
	helmsConfig = "application/vnd.cncf.helm.config.v1+json"
	helmsChart  = "application/vnd.cncf.helm.chart.content.v1.tar+gzip"
)

// credentialStore writes to Docker's store, and reads Helm's too.
func credentialStore() (credentials.Store, error) {
	docker, err := credentials.NewStoreFromDocker(credentials.StoreOptions{AllowPlaintextPut: true, DetectDefaultNativeStore: true})
	if err != nil {
		return nil, fmt.Errorf("read Docker's credentials: %w", err)
	}
	helms, err := credentials.NewStore(helmConfig("HELM_REGISTRY_CONFIG", "registry/config.json"), credentials.StoreOptions{})
	if err != nil {
		return nil, fmt.Errorf("read Helm's credentials: %w", err)
	}
	return credentials.NewStoreWithFallbacks(docker, helms), nil
}

// connect takes a registry on loopback that does not speak TLS as it is, like Docker.
func (c *Client) connect(ctx context.Context, host string) (client *auth.Client, plainHTTP bool, err error) {
	base, err := c.TLS.client()
	if err != nil {
		return nil, false, err
	}
	store, err := credentialStore()
	if err != nil {
		return nil, false, err
	}
	client = &auth.Client{Client: base, Cache: auth.NewCache(), Credential: credentials.Credential(store)}
	client.SetUserAgent("hull")

	name, _, _ := net.SplitHostPort(host)
	if c.PlainHTTP || name != "localhost" && !net.ParseIP(name).IsLoopback() {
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
	return client, errors.Is(err, http.ErrSchemeMismatch), nil
}

func (c *Client) repositoryAt(ctx context.Context, address string) (*remote.Repository, error) {
	repository, err := remote.NewRepository(strings.ReplaceAll(strings.TrimPrefix(address, "oci://"), "+", "_"))
	if err != nil {
		return nil, err
	}
	repository.Client, repository.PlainHTTP, err = c.connect(ctx, repository.Reference.Registry)
	return repository, err
}

func (c *Client) fetchOCI(ctx context.Context, request Request) (Fetched, error) {
	repository, err := c.repositoryAt(ctx, request.Source)
	if err != nil {
		return Fetched{}, err
	}
	// With the archive's own digest, it does not matter where a tag has moved.
	layer, err := repository.Blobs().Resolve(ctx, request.Digest)
	if err != nil {
		if layer, err = findLayer(ctx, repository, request); err != nil {
			return Fetched{}, err
		}
	}
	if cached, found := c.cached(layer.Digest.String()); found && request.Digest == "" {
		return cached, nil
	}
	body, err := repository.Fetch(ctx, layer)
	if err != nil {
		return Fetched{}, err
	}
	defer body.Close()
	return c.receive(path.Base(repository.Reference.Repository), body, layer.Size, layer.Digest.String(), request.Digest)
}

func findLayer(ctx context.Context, repository *remote.Repository, request Request) (ocispec.Descriptor, error) {
	tag, err := chooseTag(ctx, repository, request)
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	_, data, err := oras.FetchBytes(ctx, repository, tag, oras.DefaultFetchBytesOptions)
	if errors.Is(err, errdef.ErrNotFound) {
		err = fmt.Errorf("the registry has no %s of it", tag)
	}
	var manifest ocispec.Manifest
	if err := cmp.Or(err, json.Unmarshal(data, &manifest)); err != nil {
		return ocispec.Descriptor{}, err
	}
	i := slices.IndexFunc(manifest.Layers, func(layer ocispec.Descriptor) bool {
		return slices.Contains([]string{hullArchive, helmsChart, "application/tar+gzip"}, layer.MediaType)
	})
	if i < 0 {
		return ocispec.Descriptor{}, fmt.Errorf("%s is neither a hull package nor a Helm chart", tag)
	}
	return manifest.Layers[i], nil
}

// chooseTag spells a version's + as _, since a tag cannot hold one.
func chooseTag(ctx context.Context, repository *remote.Repository, request Request) (string, error) {
	if given := repository.Reference.Reference; given != "" && (request.Version == "" || strings.Contains(given, ":")) {
		return given, nil
	}
	// Not every registry lets everyone list its tags.
	if exact := strings.ReplaceAll(request.Version, "+", "_"); exact != "" {
		if _, err := repository.Resolve(ctx, exact); err == nil {
			return exact, nil
		}
	}
	var versions []string
	err := repository.Tags(ctx, "", func(tags []string) error {
		for _, tag := range tags {
			versions = append(versions, strings.ReplaceAll(tag, "_", "+"))
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	version, err := highest(versions, request.Version)
	if request.Version == "" && slices.Contains(versions, "latest") && (request.PreferLatest || err != nil) {
		return "latest", nil
	}
	return strings.ReplaceAll(version, "+", "_"), err
}

// Artifact is an archive to publish.
type Artifact struct {
	// Name has no scope, and File is the archive's own name.
	Name, Version, File string
	Archive             []byte
	// ChartMetadata is a chart's Chart.yaml as JSON, and nil for a hull package.
	ChartMetadata []byte
}

// Push publishes an archive, and returns where it is. The destination is an
// oci:// address, or an HTTP repository's name or address. As in Helm, the
// package's name is added to an address that has no tag and does not end in it.
func (c *Client) Push(ctx context.Context, a Artifact, destination string) (string, error) {
	if !strings.HasPrefix(destination, "oci://") {
		return c.upload(ctx, destination, a.Archive)
	}
	destination = strings.TrimSuffix(destination, "/")
	_, inRegistry, _ := strings.Cut(strings.TrimPrefix(destination, "oci://"), "/")
	if !strings.Contains(inRegistry, ":") && path.Base(inRegistry) != a.Name {
		destination += "/" + a.Name
	}
	repository, err := c.repositoryAt(ctx, destination)
	if err != nil {
		return "", err
	}
	repository.Reference.Reference = cmp.Or(repository.Reference.Reference, strings.ReplaceAll(a.Version, "+", "_"))
	if err := pushArtifact(ctx, repository, a); err != nil {
		return "", fmt.Errorf("push to %s: %w", repository.Reference, withLoginHint(err, destination))
	}
	return "oci://" + repository.Reference.String(), nil
}

func pushArtifact(ctx context.Context, repository *remote.Repository, a Artifact) error {
	configType, layerType, configData := hullConfig, hullArchive, []byte("{}")
	if a.ChartMetadata != nil {
		configType, layerType, configData = helmsConfig, helmsChart, a.ChartMetadata
	}
	config, err := oras.PushBytes(ctx, repository, configType, configData)
	if err != nil {
		return err
	}
	layer, err := oras.PushBytes(ctx, repository, layerType, a.Archive)
	if err != nil {
		return err
	}
	layer.Annotations = map[string]string{ocispec.AnnotationTitle: a.File}
	manifest, err := oras.PackManifest(ctx, repository, oras.PackManifestVersion1_0, "", oras.PackManifestOptions{
		ConfigDescriptor: &config, Layers: []ocispec.Descriptor{layer},
		// With a fixed date, the same archive always has the same manifest.
		ManifestAnnotations: map[string]string{ocispec.AnnotationCreated: time.Unix(0, 0).UTC().Format(time.RFC3339)},
	})
	if err != nil {
		return err
	}
	return repository.Tag(ctx, manifest, repository.Reference.Reference)
}

func withLoginHint(err error, address string) error {
	refusal, answered := errors.AsType[*errcode.ErrorResponse](err)
	if errors.Is(err, auth.ErrBasicCredentialNotFound) || answered && refusal.StatusCode == http.StatusUnauthorized {
		return fmt.Errorf("%w; log in with hull login %s", err, hostOf(Redacted(address)))
	}
	return err
}

func hostOf(address string) string {
	_, rest, hasScheme := strings.Cut(address, "://")
	if hasScheme {
		address = rest
	}
	host, _, _ := strings.Cut(address, "/")
	return host
}

// Login stores credentials in Docker's store, once the registry has accepted them.
func (c *Client) Login(ctx context.Context, address, username, password string) error {
	registry, err := remote.NewRegistry(hostOf(address))
	if err != nil {
		return err
	}
	if registry.Client, registry.PlainHTTP, err = c.connect(ctx, hostOf(address)); err != nil {
		return err
	}
	store, err := credentialStore()
	if err != nil {
		return err
	}
	return credentials.Login(ctx, store, registry, auth.Credential{Username: username, Password: password})
}

// Logout removes a registry's credentials from Docker's store, and reports whether Helm's still has some.
func (c *Client) Logout(ctx context.Context, address string) (helmHasSome bool, err error) {
	store, err := credentialStore()
	if err != nil {
		return false, err
	}
	if err := credentials.Logout(ctx, store, hostOf(address)); err != nil {
		return false, err
	}
	left, err := credentials.Credential(store)(ctx, hostOf(address))
	return left != auth.EmptyCredential, err
}
