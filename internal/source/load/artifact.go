package load

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
	"testing/fstest"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/fetch/signature"
)

// Artifact returns a package as an archive. What is an archive already keeps its bytes, and so its digest.
func (f Finder) Artifact(ctx context.Context, spec Spec) (registry.Artifact, error) {
	spec.Manifests = false // Plain manifests cannot be packed.
	src, original, err := f.openWithArchive(ctx, spec)
	if err != nil {
		return registry.Artifact{}, err
	}
	artifact, err := artifactOf(src, original.Archive)
	artifact.Provenance = original.Provenance
	return artifact, err
}

// openWithArchive is Open, and also returns the archive that the package was read from, if there is one.
func (f Finder) openWithArchive(ctx context.Context, spec Spec) (source.Source, registry.Fetched, error) {
	if f.Fetches(spec) {
		src, fetched, err := f.FetchSource(ctx, spec.request())
		if err != nil {
			return nil, fetched, err
		}
		return src, fetched, spec.checkVersion(src.Package().Version)
	}
	src, err := f.Open(ctx, spec)
	if err != nil || !isFile(spec.Address) {
		return src, registry.Fetched{}, err
	}
	original, err := readArchive(spec.Address)
	return src, original, err
}

// Sign gives an archive its provenance file.
func Sign(a registry.Artifact, signer signature.Signer) (registry.Artifact, error) {
	metadata := document.NewMap().With("name", document.NewString(a.Name)).With("version", document.NewString(a.Version))
	if a.ChartMetadata != nil {
		metadata, _ = document.FromJSON(a.ChartMetadata) // hull wrote this JSON itself.
	}
	provenance, err := signer.Sign(a.File, a.Archive, metadata.YAML())
	a.Provenance = provenance
	return a, err
}

// Stamp returns an archive with other fields in its package's manifest, such as a version. An empty text changes nothing.
func Stamp(a registry.Artifact, fields map[string]string) (registry.Artifact, error) {
	files, err := archive.Files(bytes.NewReader(a.Archive))
	if err != nil {
		return a, err
	}
	if err := setManifestFields(files, fields); err != nil {
		return a, err
	}
	packed, err := archive.Pack(a.Name, files)
	if err != nil {
		return a, err
	}
	// Loading the result checks the new fields, and gives the archive's new file name.
	src, err := Load(fetch.Location{FS: fstest.MapFS{a.File: {Data: packed}}, Dir: a.File, Name: a.Name})
	if err != nil {
		return a, err
	}
	return artifactOf(src, packed)
}

// setManifestFields edits the manifest among the files of a package that has been loaded before, and so has one.
func setManifestFields(files map[string][]byte, fields map[string]string) error {
	i := slices.IndexFunc(kinds, func(k kind) bool { return files[k.markerFile] != nil })
	name := kinds[i].markerFile
	documents, err := document.ParseYAML(name, files[name], document.Options{Duplicate: func(error) {}})
	if err != nil {
		return err
	}
	manifest := documents[0]
	for key, text := range fields {
		if text != "" {
			manifest = manifest.With(key, document.NewString(text))
		}
	}
	files[name] = manifest.YAML()
	return nil
}

func packerOf(src source.Source) (source.Packer, error) {
	packer, ok := src.(source.Packer)
	if !ok {
		return nil, fmt.Errorf("%s is of a kind that has no archive", src.Package().Name)
	}
	return packer, nil
}

// artifactOf describes a source's archive. It packs the source only if original, the archive that it was read from, is nil.
func artifactOf(src source.Source, original []byte) (registry.Artifact, error) {
	packer, err := packerOf(src)
	if err != nil {
		return registry.Artifact{}, err
	}
	a, err := packer.Artifact()
	if err != nil {
		return a, err
	}
	if strings.ContainsAny(a.File, `/\`) { // A downloaded package could use its version to have a file written elsewhere.
		return a, fmt.Errorf("the version %q cannot be part of a file's name", a.Version)
	}
	if original != nil {
		a.Archive = original
		return a, nil
	}
	files, err := packer.Files()
	if err != nil {
		return a, err
	}
	a.Archive, err = archive.Pack(a.Name, files)
	return a, err
}
