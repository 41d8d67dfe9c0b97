package hullpkg

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/source/hullpkg/pack"
	"hull.dev/hull/internal/sys/atomicfile"
)

// Artifact describes the archive.
func (s Source) Artifact() (registry.Artifact, error) {
	name := s.Pack.FlatName()
	return registry.Artifact{Name: name, Version: s.Pack.Version, File: name + "-" + s.Pack.Version + pack.ArchiveSuffix}, nil
}

// Files returns the package's files, with copies of the local layers that lie outside it.
func (s Source) Files() (map[string][]byte, error) { return s.Pack.Export() }

// Upstream returns where the package's other versions are, or nil.
func (s Source) Upstream() fetch.Upstream { return s.Pack.Location.Upstream }

// IndexEntry has the name, the versions and the description.
func (s Source) IndexEntry() (*document.Node, error) {
	var entry *document.Node
	texts := map[string]string{
		"name": s.Pack.Name, "version": s.Pack.Version, "appVersion": s.Pack.AppVersion, "description": s.Pack.Description,
	}
	for key, text := range texts {
		if text != "" {
			entry = entry.With(key, document.NewString(text))
		}
	}
	return entry, nil
}

// Dependencies lists the layers and the required packages.
func (s Source) Dependencies() ([]source.Dependency, error) {
	all := []source.Dependency{}
	for _, d := range s.Pack.Dependencies() {
		listed := source.Dependency{
			Name: d.Name, Kind: "layer", Source: registry.Redacted(d.Source), Status: "locked",
			Wanted: cmp.Or(d.Version, d.Ref), Locked: cmp.Or(d.Pin.Commit, d.Pin.Version),
		}
		if d.Required {
			listed.Kind = "requires"
		}
		if !d.Remote() {
			listed.Status = "local"
		} else if d.Pin == (pack.Pin{}) {
			listed.Status = "unlocked"
		}
		all = append(all, listed)
	}
	return all, nil
}

// Resolve writes hull.lock.
func (s Source) Resolve(ctx context.Context, dir string, supplier source.Supplier, versions source.Versions) error {
	resolved := s.Pack.Dependencies()
	for i, d := range resolved {
		if !d.Remote() {
			continue
		}
		if versions == source.Newest {
			d.Pin = pack.Pin{}
		}
		src, fetched, err := supplier.FetchSource(ctx, d.Request())
		if err != nil {
			return err
		}
		resolved[i].Pin = pack.Pin{Commit: fetched.Commit, Digest: fetched.Digest}
		if fetched.Commit == "" {
			has := src.Package().Version
			resolved[i].Pin.Version = has
			// A pin that does not meet the constraint would be ignored when the lock is read.
			if d.Version != "" && !registry.Meets(has, d.Version) {
				return fmt.Errorf("%s has version %s, which does not meet %q", d.Name, has, d.Version)
			}
		}
	}
	path := filepath.Join(dir, pack.LockFile)
	_, err := os.Stat(path)
	lockIsMissing := err != nil && len(resolved) > 0
	if !lockIsMissing && slices.Equal(resolved, s.Pack.Dependencies()) {
		return nil
	}
	return atomicfile.Write(path, pack.Lock(resolved, time.Now()), 0o644)
}
