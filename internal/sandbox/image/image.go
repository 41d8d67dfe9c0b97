// Package image makes container images from folders, with no container engine.
// The sandbox makes its busybox image with it, and tools/image makes hull's.
package image

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/gzip"
	"github.com/opencontainers/go-digest"
	"github.com/opencontainers/image-spec/specs-go"
	ocispec "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/content/oci"
)

// Image is an image for Linux. The same files and settings always give the same digest.
type Image struct {
	// Arch is the architecture, as GOARCH spells it.
	Arch   string
	Config ocispec.ImageConfig
	// Layers has the lowest first. In the image, root owns every file.
	Layers []fs.FS
}

// Save writes the image to a file, as a tar archive of an OCI layout. Each name is a whole one, such as localhost/box:1.
func (i Image) Save(ctx context.Context, path string, names ...string) error {
	dir, err := os.MkdirTemp("", "hull-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // What cannot be removed stays in the temporary directory.
	layout, err := oci.NewWithContext(ctx, dir)
	if err != nil {
		return err
	}
	manifest, err := i.store(ctx, layout)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := layout.Tag(ctx, manifest, name); err != nil {
			return err
		}
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(writeTar(file, os.DirFS(dir)), file.Close())
}

// store writes the layers, the configuration and the manifest, and returns the manifest's descriptor.
func (i Image) store(ctx context.Context, to content.Pusher) (ocispec.Descriptor, error) {
	manifest := ocispec.Manifest{Versioned: specs.Versioned{SchemaVersion: 2}, MediaType: ocispec.MediaTypeImageManifest}
	config := ocispec.Image{
		Platform: ocispec.Platform{OS: "linux", Architecture: i.Arch},
		Config:   i.Config,
		RootFS:   ocispec.RootFS{Type: "layers"},
	}
	for _, files := range i.Layers {
		layer, diffID, err := storeLayer(ctx, to, files)
		if err != nil {
			return ocispec.Descriptor{}, err
		}
		manifest.Layers = append(manifest.Layers, layer)
		config.RootFS.DiffIDs = append(config.RootFS.DiffIDs, diffID)
	}
	var err error
	if manifest.Config, err = storeJSON(ctx, to, ocispec.MediaTypeImageConfig, config); err != nil {
		return ocispec.Descriptor{}, err
	}
	return storeJSON(ctx, to, manifest.MediaType, manifest)
}

// storeLayer also returns the digest of the layer before compression, which the configuration lists.
func storeLayer(ctx context.Context, to content.Pusher, files fs.FS) (ocispec.Descriptor, digest.Digest, error) {
	var compressed bytes.Buffer
	compressor, diffID := gzip.NewWriter(&compressed), digest.Canonical.Digester()
	if err := errors.Join(writeTar(io.MultiWriter(compressor, diffID.Hash()), files), compressor.Close()); err != nil {
		return ocispec.Descriptor{}, "", err
	}
	layer, err := oras.PushBytes(ctx, to, ocispec.MediaTypeImageLayerGzip, compressed.Bytes())
	return layer, diffID.Digest(), err
}

func storeJSON[T ocispec.Image | ocispec.Manifest](ctx context.Context, to content.Pusher, kind string, v T) (ocispec.Descriptor, error) {
	data, err := json.Marshal(v, json.Deterministic(true))
	if err != nil {
		return ocispec.Descriptor{}, err
	}
	return oras.PushBytes(ctx, to, kind, data)
}

// writeTar differs from tar.Writer.AddFS in that it keeps no owner and no time of the machine that builds.
func writeTar(w io.Writer, files fs.FS) error {
	archive := tar.NewWriter(w)
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		return writeEntry(archive, files, name, entry)
	})
	return errors.Join(err, archive.Close())
}

func writeEntry(archive *tar.Writer, files fs.FS, name string, entry fs.DirEntry) error {
	info, err := entry.Info()
	if err != nil {
		return err
	}
	header := &tar.Header{Name: name, Mode: int64(info.Mode().Perm()), ModTime: time.Unix(0, 0)}
	if info.Mode()&fs.ModeSticky != 0 {
		header.Mode |= 0o1000
	}
	var data []byte
	switch entry.Type() {
	case fs.ModeDir:
		header.Typeflag = tar.TypeDir
	case fs.ModeSymlink:
		header.Typeflag = tar.TypeSymlink
		header.Linkname, err = fs.ReadLink(files, name)
	default:
		header.Typeflag = tar.TypeReg
		data, err = fs.ReadFile(files, name)
		header.Size = int64(len(data))
	}
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(header); err != nil {
		return err
	}
	_, err = archive.Write(data)
	return err
}
