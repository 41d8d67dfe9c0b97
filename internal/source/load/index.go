package load

import (
	"context"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
)

// IndexDirectory adds each archive in a directory, and in those below it, to a repository's index.
// Base, if set, is the URL that goes before their paths.
func (f Finder) IndexDirectory(ctx context.Context, index registry.Index, dir, base string) error {
	return filepath.WalkDir(dir, func(file string, found fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if found.IsDir() || !archive.HasExtension(file) {
			return nil
		}
		entry, err := f.indexEntry(ctx, file)
		if err != nil {
			return err
		}
		relative, err := filepath.Rel(dir, file)
		if err != nil {
			return err
		}
		index.Add(entry.With("urls", document.NewList(document.NewString(archiveURL(base, relative)))))
		return nil
	})
}

func archiveURL(base, relative string) string {
	escaped := (&url.URL{Path: filepath.ToSlash(relative)}).EscapedPath()
	if base == "" {
		return escaped
	}
	return strings.TrimSuffix(base, "/") + "/" + escaped
}

// indexEntry returns what an index says of an archive, apart from its URL.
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
	if err != nil {
		return nil, err
	}
	return entry.
		With("digest", document.NewString(strings.TrimPrefix(registry.Digest(data), "sha256:"))).
		With("created", document.NewString(time.Now().UTC().Format(time.RFC3339))), nil
}
