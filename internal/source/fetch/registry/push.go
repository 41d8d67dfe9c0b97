package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"
	"time"

	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
)

// Artifact is an archive to publish.
type Artifact struct {
	// Name has no scope, and File is the archive's own name.
	Name, Version, File string
	Archive             []byte
	// ChartMetadata is a chart's Chart.yaml as JSON, and nil for a hull package.
	ChartMetadata []byte
	// Provenance is its provenance file, or nil.
	Provenance []byte
}

// Push publishes an archive, and returns where it is. The destination is an
// oci:// address, or an HTTP repository's name or address.
func (c *Client) Push(ctx context.Context, a Artifact, destination string) (string, error) {
	if !IsOCI(destination) {
		if a.Provenance != nil { // It goes first, so that the archive is never there unsigned.
			if _, err := c.upload(ctx, destination, "prov", a.Provenance); err != nil {
				return "", err
			}
		}
		return c.upload(ctx, destination, "charts", a.Archive)
	}
	destination = a.addressIn(destination)
	repository, err := c.repositoryAt(ctx, destination)
	if err != nil {
		return "", err
	}
	repository.Reference.Reference = cmp.Or(repository.Reference.Reference, versionToTag(a.Version))
	if err := pushArtifact(ctx, repository, a); err != nil {
		return "", fmt.Errorf("push to %s: %w", repository.Reference, c.withLoginHint(err, destination))
	}
	return "oci://" + repository.Reference.String(), nil
}

// addressIn adds the artifact's name to an oci:// address that has no tag. As in Helm, a
// chart's name is always added. A hull package's is not, if the address ends in it already.
func (a Artifact) addressIn(destination string) string {
	destination = strings.TrimSuffix(destination, "/")
	_, inRegistry, _ := strings.Cut(strings.TrimPrefix(destination, "oci://"), "/")
	hasTag := strings.Contains(inRegistry, ":")
	hasName := a.ChartMetadata == nil && path.Base(inRegistry) == a.Name
	if hasTag || hasName {
		return destination
	}
	return destination + "/" + a.Name
}

// checkTagIsReplaceable refuses to push over something that is not a package, such as the application's image.
func checkTagIsReplaceable(ctx context.Context, repository *remote.Repository) error {
	existing, err := readManifest(ctx, repository, repository.Reference.Reference)
	switch {
	case errors.Is(err, errdef.ErrNotFound) || isDenied(err):
		return nil
	case err != nil:
		return err
	case !existing.hasArchive():
		return errors.New("that tag names something other than a package, such as an image, and would be lost")
	}
	return nil
}

func pushArtifact(ctx context.Context, repository *remote.Repository, a Artifact) error {
	if err := checkTagIsReplaceable(ctx, repository); err != nil {
		return err
	}
	configType := hullConfig
	layerType := hullArchive
	configData := []byte("{}")
	if a.ChartMetadata != nil {
		configType = helmsConfig
		layerType = helmsChart
		configData = a.ChartMetadata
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
	layers := []ocispec.Descriptor{layer}
	if a.Provenance != nil {
		if layer, err = oras.PushBytes(ctx, repository, helmsProvenance, a.Provenance); err != nil {
			return err
		}
		layers = append(layers, layer)
	}
	manifest, err := oras.PackManifest(ctx, repository, oras.PackManifestVersion1_0, "", oras.PackManifestOptions{
		ConfigDescriptor: &config, Layers: layers,
		// With a fixed date, the same archive always has the same manifest.
		ManifestAnnotations: map[string]string{ocispec.AnnotationCreated: time.Unix(0, 0).UTC().Format(time.RFC3339)},
	})
	if err != nil {
		return err
	}
	return repository.Tag(ctx, manifest, repository.Reference.Reference)
}

// isDenied is true for an account that may push but not pull, and for a registry that hides whether a repository exists.
func isDenied(err error) bool {
	status := statusOf(err)
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}
