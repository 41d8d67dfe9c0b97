package load

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing/fstest"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/fetch/signature"
)

// Artifact returns a package as an archive. What is an archive already keeps its bytes, and so its digest.
func (f Finder) Artifact(ctx context.Context, spec Spec) (registry.Artifact, error) {
	spec.Manifests = false // They have no archive.
	var src source.Source
	var fetched registry.Fetched
	var err error
	if f.Fetches(spec) {
		src, fetched, err = f.FetchSource(ctx, spec.request())
	} else if src, err = f.Open(ctx, spec); err == nil && isFile(spec.Address) {
		fetched, err = readArchive(spec.Address)
	}
	if err == nil {
		err = spec.check(src)
	}
	if err != nil {
		return registry.Artifact{}, err
	}
	artifact, err := artifactOf(src, fetched.Archive)
	artifact.Provenance = fetched.Provenance
	return artifact, err
}

// Sign gives an archive its provenance file.
func Sign(a registry.Artifact, signer signature.Signer) (_ registry.Artifact, err error) {
	metadata := document.NewMap().With("name", document.NewString(a.Name)).With("version", document.NewString(a.Version))
	if a.ChartMetadata != nil {
		metadata, _ = document.FromJSON(a.ChartMetadata) // hull has written it.
	}
	a.Provenance, err = signer.Sign(a.File, a.Archive, metadata.YAML())
	return a, err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// LocalArtifact returns the package at a path as an archive.
func (f Finder) LocalArtifact(ctx context.Context, path, version string) (registry.Artifact, error) {
	return f.Artifact(ctx, Spec{Address: path, Version: version})
}

// Stamp returns an archive with other fields in its package's manifest, such as a version. An empty text changes nothing.
func Stamp(a registry.Artifact, fields map[string]string) (registry.Artifact, error) {
	unpacked, err := archive.Unpack(bytes.NewReader(a.Archive))
	if err != nil {
		return a, err
	}
	files := map[string][]byte{}
	err = fs.WalkDir(unpacked, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(unpacked, name)
		}
		return err
	})
	if err != nil {
		return a, err
	}
	name := kinds[slices.IndexFunc(kinds, func(k kind) bool { return files[k.manifest] != nil })].manifest
	documents, err := document.ParseYAML(name, files[name], document.Options{Duplicate: func(error) {}})
	if err != nil {
		return a, err
	}
	for key, text := range fields {
		if text != "" {
			documents[0] = documents[0].With(key, document.NewString(text))
		}
	}
	files[name] = documents[0].YAML()
	packed, err := archive.Pack(a.Name, files)
	if err != nil {
		return a, err
	}
	src, err := Load(fetch.Location{FS: fstest.MapFS{a.File: {Data: packed}}, Dir: a.File, Name: a.Name})
	if err != nil {
		return a, err
	}
	return artifactOf(src, packed)
}

// FetchArtifact returns a remote package as an archive.
func (f Finder) FetchArtifact(ctx context.Context, request registry.Request) (registry.Artifact, error) {
	src, fetched, err := f.FetchSource(ctx, request)
	if err != nil {
		return registry.Artifact{}, err
	}
	return artifactOf(src, fetched.Archive)
}

func packerOf(src source.Source) (source.Packer, error) {
	packer, ok := src.(source.Packer)
	if !ok {
		return nil, fmt.Errorf("%s is of a kind that has no archive", src.Package().Name)
	}
	return packer, nil
}

// artifactOf packs a source, unless it was read from the archive that is given.
func artifactOf(src source.Source, packed []byte) (a registry.Artifact, err error) {
	packer, err := packerOf(src)
	if err != nil {
		return a, err
	}
	if a, err = packer.Artifact(); err != nil {
		return a, err
	}
	if strings.ContainsAny(a.File, `/\`) { // A fetched package could have any version.
		return a, fmt.Errorf("the version %q cannot be part of a file's name", a.Version)
	}
	if a.Archive = packed; packed != nil {
		return a, nil
	}
	files, err := packer.Files()
	if err == nil {
		a.Archive, err = archive.Pack(a.Name, files)
	}
	return a, err
}

// IndexDirectory adds each archive in a directory, and in those below it, to an index. Base goes before their paths.
func (f Finder) IndexDirectory(ctx context.Context, index registry.Index, dir, base string) error {
	return filepath.WalkDir(dir, func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !archive.HasExtension(file) {
			return err
		}
		listed, err := f.indexEntry(ctx, file)
		if err != nil {
			return err
		}
		relative, err := filepath.Rel(dir, file)
		address := (&url.URL{Path: filepath.ToSlash(relative)}).EscapedPath()
		if base != "" {
			address = strings.TrimSuffix(base, "/") + "/" + address
		}
		index.Add(listed.With("urls", document.NewList(document.NewString(address))))
		return err
	})
}

func (f Finder) indexEntry(ctx context.Context, file string) (*document.Node, error) {
	src, err := f.Open(ctx, Spec{Address: file})
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	packer, err := packerOf(src)
	if err != nil {
		return nil, err
	}
	entry, err := packer.IndexEntry()
	return entry.
		With("digest", document.NewString(strings.TrimPrefix(registry.Digest(data), "sha256:"))).
		With("created", document.NewString(time.Now().UTC().Format(time.RFC3339))), err
}
