package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/sys/atomicfile"
)

// Dependencies lists the subcharts that Chart.yaml names.
func (c *Chart) Dependencies() ([]source.Dependency, error) {
	all := []source.Dependency{}
	loaded, err := c.load()
	if err != nil {
		return all, err
	}
	for _, d := range dependenciesOf(loaded) {
		listed := source.Dependency{
			Name: d.Name, Kind: "subchart", Source: registry.Redacted(d.Repository), Wanted: d.Version, Locked: d.Locked, Status: "missing",
		}
		for _, sub := range loaded.Dependencies() {
			if sub.Name() != d.Name {
				continue
			}
			if registry.Meets(sub.Metadata.Version, d.Version) {
				listed.Status = "ok"
				break
			}
			listed.Status = "wrong version"
		}
		all = append(all, listed)
	}
	return all, nil
}

// Resolve fetches the subcharts into charts/, and writes the lock. It changes nothing until all have been fetched.
func (c *Chart) Resolve(ctx context.Context, dir string, supplier source.Supplier, versions source.Versions) error {
	at, err := fetch.Local(dir)
	if err != nil {
		return err
	}
	p := fetchLocked
	if versions == source.Newest {
		p = fetchNewest
	}
	b, err := (&builder{supplier: supplier}).build(ctx, c, at, p)
	if err != nil {
		return err
	}
	if err := replaceArchives(filepath.Join(dir, "charts"), b.archives, b.dropped); err != nil {
		return err
	}
	return c.writeLock(dir, b.resolved)
}

// Current returns the chart, which was loaded from at, with the subcharts that it names now.
//
// The result is made in memory, so it is right in a folder that cannot be written, or that others use meanwhile.
// A folder of this machine then gets the archives too, and a lock if it has none, for later runs and for Helm.
func (c *Chart) Current(ctx context.Context, at fetch.Location, supplier source.Supplier) (*Chart, error) {
	p := fetchChanged
	if at.Origin != "" { // It is from git, and only its author can mend its lock.
		p = fetchMissing
	}
	b, err := (&builder{supplier: supplier}).build(ctx, c, at, p)
	if err != nil {
		return nil, err
	}
	if len(b.resolved) == 0 && len(b.dropped) == 0 {
		return c, nil
	}
	if at.IsLocal() {
		err = c.save(filepath.FromSlash(at.Name), b)
	}
	isReadOnly := errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)
	if err != nil && !isReadOnly {
		supplier.Warn(fmt.Sprintf("cannot save the dependencies of %s, so the next run builds them again: %v", c.name, err))
	}
	return c.with(b), nil
}

// save is the careful form of Resolve's writes, for a run that was not asked to change the chart. It deletes
// only the old archives of a dependency, changes no lock, and puts no archive beside the folder that it was made from.
func (c *Chart) save(dir string, b *built) error {
	archives := maps.Clone(b.archives)
	for _, name := range b.inPlace {
		delete(archives, name)
	}
	// The lock vouches for the archives beside it. One from anywhere else would later pass for the one that it names.
	if slices.ContainsFunc(b.resolved, subchart.hasMoved) {
		return nil
	}
	outdated := slices.DeleteFunc(slices.Clone(b.dropped), func(v vendored) bool { return !b.lists(v.name) })
	if err := replaceArchives(filepath.Join(dir, "charts"), archives, outdated); err != nil {
		return err
	}
	if b.hasLock {
		return nil
	}
	return c.writeLock(dir, b.resolved)
}

// replaceArchives writes the archives that have changed, and removes the outdated ones that are not among them.
func replaceArchives(dir string, archives map[string][]byte, outdated []vendored) error {
	for name, data := range archives {
		file := filepath.Join(dir, name)
		if old, _ := os.ReadFile(file); bytes.Equal(old, data) {
			continue
		}
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := atomicfile.Write(file, data, 0o644); err != nil {
			return err
		}
	}
	for _, v := range outdated {
		if !v.isArchive() || archives[v.entry] != nil {
			continue
		}
		err := os.Remove(filepath.Join(dir, v.entry))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
