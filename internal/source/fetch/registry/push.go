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
	"oras.land/oras-go/v2/registry/remote/errcode"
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
// oci:// address, or an HTTP repository's name or address. As in Helm, a chart's
// name is added to an address that has no tag. So is a package's, unless the address ends in it.
func (c *Client) Push(ctx context.Context, a Artifact, destination string) (string, error) {
	if !strings.HasPrefix(destination, "oci://") {
		if a.Provenance != nil { // First, so that the archive is never there unsigned.
			if _, err := c.upload(ctx, destination, "prov", a.Provenance); err != nil {
				return "", err
			}
		}
		return c.upload(ctx, destination, "charts", a.Archive)
	}
	destination = strings.TrimSuffix(destination, "/")
	_, inRegistry, _ := strings.Cut(strings.TrimPrefix(destination, "oci://"), "/")
	if !strings.Contains(inRegistry, ":") && (a.ChartMetadata != nil || path.Base(inRegistry) != a.Name) {
		destination += "/" + a.Name
	}
	repository, err := c.repositoryAt(ctx, destination)
	if err != nil {
		return "", err
	}
	repository.Reference.Reference = cmp.Or(repository.Reference.Reference, strings.ReplaceAll(a.Version, "+", "_"))
	if err := pushArtifact(ctx, repository, a); err != nil {
		return "", fmt.Errorf("push to %s: %w", repository.Reference, c.withLoginHint(err, destination))
	}
	return "oci://" + repository.Reference.String(), nil
}

func pushArtifact(ctx context.Context, repository *remote.Repository, a Artifact) error {
	there, err := readManifest(ctx, repository, repository.Reference.Reference)
	if err == nil && there.archive() < 0 {
		return errors.New("that tag names something other than a package, such as an image, and would be lost")
	} else if err != nil && !errors.Is(err, errdef.ErrNotFound) && !isDenied(err) {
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

// isDenied covers an account that may push and not pull, and a registry that hides whether a repository exists.
func isDenied(err error) bool {
	refusal, answered := errors.AsType[*errcode.ErrorResponse](err)
	return answered && (refusal.StatusCode == http.StatusUnauthorized || refusal.StatusCode == http.StatusForbidden)
}
