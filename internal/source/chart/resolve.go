package chart

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	helmarchive "helm.sh/helm/v4/pkg/chart/loader/archive"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch/registry"
	"hull.dev/hull/internal/sys/atomicfile"
)

// Dependencies lists the subcharts that Chart.yaml names.
func (c *Chart) Dependencies() ([]source.Dependency, error) {
	all := []source.Dependency{}
	subcharts, err := c.subcharts()
	for _, d := range subcharts {
		listed := source.Dependency{
			Name: d.Name, Kind: "subchart", Source: registry.Redacted(d.Repository), Wanted: d.Version, Locked: d.Locked, Status: "ok",
		}
		if d.Present == nil {
			listed.Status = "missing"
		} else if !slices.ContainsFunc(d.Present, func(version string) bool { return registry.Meets(version, d.Version) }) {
			listed.Status = "wrong version"
		}
		all = append(all, listed)
	}
	return all, err
}

// Resolve fetches the subcharts into charts/, and writes the lock. It changes nothing until all have been fetched.
func (c *Chart) Resolve(ctx context.Context, dir string, supplier source.Supplier, versions source.Versions) error {
	resolved, err := c.subcharts()
	if err != nil {
		return err
	}
	outdated, err := c.lockedArchives()
	if err != nil {
		return err
	}
	// Like Helm, remove each archive that no dependency accounts for. A chart with no dependencies keeps them all.
	// See safeMoveDeps in https://github.com/helm/helm/blob/v4.3.2/pkg/downloader/manager.go.
	for _, file := range c.files {
		if isArchive, _ := path.Match("charts/*.tgz", file.Name); isArchive && len(resolved) > 0 {
			outdated = append(outdated, path.Base(file.Name))
		}
	}
	archives := map[string][]byte{}
	for i := range resolved {
		d := &resolved[i]
		artifact, err := d.fetch(ctx, dir, supplier, versions)
		if err != nil {
			return fmt.Errorf("dependency %s: %w", d.Name, err)
		}
		if artifact.Archive == nil { // It has no repository, so its archive is the user's own, even if it was once fetched.
			outdated = slices.DeleteFunc(outdated, func(name string) bool { return c.isArchiveOf(name, d.Name) })
			continue
		}
		archives[artifact.File] = artifact.Archive
	}
	lock, err := c.lock(resolved, time.Now())
	if err != nil {
		return err
	}
	if err := replaceArchives(filepath.Join(dir, "charts"), archives, outdated); err != nil {
		return err
	}
	if lock == nil {
		return nil
	}
	return atomicfile.Write(filepath.Join(dir, c.lockFile()), lock, 0o644)
}

// isArchiveOf reports whether an archive in charts/ holds a subchart, whatever the file is called.
// One that cannot be read counts too, so that it is not deleted.
func (c *Chart) isArchiveOf(archive, subchart string) bool {
	return slices.ContainsFunc(c.files, func(file helmarchive.BufferedFile) bool {
		if file.Name != "charts/"+archive {
			return false
		}
		loaded, err := loader.LoadArchive(bytes.NewReader(file.Data))
		return err != nil || loaded.Name() == subchart
	})
}

// fetch fills in the dependency's locked version and its repository's address. One with no repository has no archive.
func (d *subchart) fetch(ctx context.Context, dir string, supplier source.Supplier, versions source.Versions) (
	artifact registry.Artifact, err error,
) {
	request := registry.Request{Source: d.Repository, Name: d.Name, Version: d.Version}
	lockFits := d.Locked != "" && registry.Meets(d.Locked, d.Version)
	if versions == source.Locked && lockFits {
		request.Version = d.Locked
	}
	local, isLocal := strings.CutPrefix(d.Repository, "file://")
	switch {
	case d.Repository == "" && d.Present == nil:
		return artifact, errors.New("it names no repository, and is not in charts/")
	case d.Repository == "":
		d.Locked = d.Version
		return artifact, nil
	case isLocal && !filepath.IsAbs(local):
		artifact, err = supplier.LocalArtifact(ctx, filepath.Join(dir, local), d.Version)
	case isLocal:
		artifact, err = supplier.LocalArtifact(ctx, local, d.Version)
	case strings.HasPrefix(d.Repository, "oci://"):
		request.Source = strings.TrimSuffix(d.Repository, "/") + "/" + d.Name
		artifact, err = supplier.FetchArtifact(ctx, request)
	default:
		r, unknown := supplier.Repository(strings.TrimPrefix(strings.TrimPrefix(d.Repository, "@"), "alias:"))
		if unknown != nil {
			return artifact, unknown
		}
		if !registry.IsRemote(d.Repository) {
			d.Repository, request.Source = r.URL, r.URL
		}
		artifact, err = supplier.FetchArtifact(ctx, request)
	}
	d.Locked = artifact.Version
	return artifact, err
}

// replaceArchives writes the archives, and removes the outdated ones that are not among them.
func replaceArchives(dir string, archives map[string][]byte, outdated []string) error {
	for name, data := range archives {
		if err := os.MkdirAll(dir, 0o755); err != nil {
			return err
		}
		if err := atomicfile.Write(filepath.Join(dir, name), data, 0o644); err != nil {
			return err
		}
	}
	for _, name := range outdated {
		isPlainName := filepath.Base(name) == name // A name from the lock could lead out of the directory.
		if archives[name] != nil || !isPlainName {
			continue
		}
		err := os.Remove(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
