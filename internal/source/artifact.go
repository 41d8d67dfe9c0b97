package source

import (
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hull.dev/hull/internal/archive"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/registry"
)

// Artifact returns a package as an archive. What is an archive already keeps its bytes, and so its digest.
func (f Finder) Artifact(ctx context.Context, name, version string) (registry.Artifact, error) {
	if f.IsRemote(name) {
		return f.fetchArtifact(ctx, requestFor(name, version))
	}
	src, err := f.Open(ctx, name, version)
	if err != nil {
		return registry.Artifact{}, err
	}
	var packed []byte
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		if packed, err = os.ReadFile(name); err != nil {
			return registry.Artifact{}, err
		}
	}
	return artifactOf(src, packed)
}

func (f Finder) fetchArtifact(ctx context.Context, request registry.Request) (registry.Artifact, error) {
	fetched, err := f.Fetch(ctx, request)
	if err != nil {
		return registry.Artifact{}, err
	}
	src, err := f.load(ctx, fetched, request.Source)
	if err != nil {
		return registry.Artifact{}, err
	}
	return artifactOf(src, fetched.Archive)
}

func artifactOf(src Source, packed []byte) (a registry.Artifact, err error) {
	a = registry.Artifact{Name: src.Package().Name, Version: src.Package().Version, Archive: packed}
	var files map[string][]byte
	suffix := ".tgz"
	if h, ok := src.(hullPackage); ok {
		if a.Name, suffix = h.p.FlatName(), pack.ArchiveSuffix; packed == nil {
			files, err = h.p.Export()
		}
	} else {
		files, a.ChartMetadata, err = src.(helmChart).Export()
	}
	// The name becomes a file's, and a fetched package could have any.
	if a.File = a.Name + "-" + a.Version + suffix; err == nil && strings.ContainsAny(a.File, `/\`) {
		err = fmt.Errorf("the version %q cannot be part of a file's name", a.Version)
	}
	if err == nil && packed == nil {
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
	src, err := f.Open(ctx, file, "")
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	a, err := artifactOf(src, data)
	if err != nil {
		return nil, err
	}
	texts := map[string]string{"digest": strings.TrimPrefix(registry.Digest(data), "sha256:"), "created": time.Now().UTC().Format(time.RFC3339)}
	var entry *document.Node
	if h, ok := src.(hullPackage); ok {
		texts["name"], texts["version"], texts["appVersion"], texts["description"] = h.p.Name, h.p.Version, h.p.AppVersion, h.p.Description
	} else if entry, err = document.FromJSON(a.ChartMetadata); err != nil { // Helm needs all of Chart.yaml.
		return nil, err
	}
	for key, text := range texts {
		if text != "" {
			entry = entry.With(key, document.NewString(text))
		}
	}
	return entry, nil
}
