package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"

	jsonv1 "github.com/go-json-experiment/json/v1"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry/remote"
)

// ociManifest is a manifest, which has Layers, or an image index, which has Manifests.
// A mirror may wrap a package's manifest in an index.
type ociManifest struct {
	Layers    []ocispec.Descriptor `json:"layers"`
	Manifests []ocispec.Descriptor `json:"manifests"`
	// top is what the tag or digest named, and so what a signature is for.
	top ocispec.Descriptor
}

// findManifest returns the manifest of a tag or, if that is an index, the first one in it that has an archive.
func findManifest(ctx context.Context, repository *remote.Repository, tag string) (ociManifest, error) {
	top, err := readManifest(ctx, repository, tag)
	switch {
	case errors.Is(err, errdef.ErrNotFound):
		return ociManifest{}, fmt.Errorf("the registry has no tag or digest %s for it", tag)
	case err != nil:
		return ociManifest{}, err
	case top.hasArchive():
		return top, nil
	}
	const maxTried = 16
	for _, listed := range top.Manifests[:min(len(top.Manifests), maxTried)] {
		manifest, err := readManifest(ctx, repository, listed.Digest.String())
		if err != nil {
			return ociManifest{}, err
		}
		if manifest.hasArchive() {
			manifest.top = top.top
			return manifest, nil
		}
	}
	return ociManifest{}, fmt.Errorf("%s is neither a hull package nor a Helm chart", tag)
}

func readManifest(ctx context.Context, repository *remote.Repository, reference string) (ociManifest, error) {
	top, data, err := oras.FetchBytes(ctx, repository, reference, oras.DefaultFetchBytesOptions) // It checks the digest.
	if err != nil {
		return ociManifest{}, err
	}
	manifest := ociManifest{top: top}
	err = jsonv1.Unmarshal(data, &manifest)
	return manifest, err
}

// archive returns the index of the layer that is a package, or -1.
func (m ociManifest) archive() int {
	return slices.IndexFunc(m.Layers, func(layer ocispec.Descriptor) bool {
		return slices.Contains([]string{hullArchive, helmsChart, "application/tar+gzip"}, layer.MediaType)
	})
}

func (m ociManifest) hasArchive() bool { return m.archive() >= 0 }
