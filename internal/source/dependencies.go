package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/atomicfile"
	"hull.dev/hull/internal/chart"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/registry"
)

// Dependency is a layer, a required package or a subchart. Its JSON is a public format.
type Dependency struct {
	Name   string `json:"name"`
	Kind   string `json:"kind"`
	Source string `json:"source"`
	// Wanted is a constraint or a ref, and Locked the version or commit that it was resolved to.
	Wanted string `json:"wanted,omitempty"`
	Locked string `json:"locked,omitempty"`
	// Status is local, locked or unlocked, and for a subchart ok, missing or wrong version.
	Status string `json:"status"`
}

// Dependencies lists a package's own, and fetches nothing.
func Dependencies(src Source) ([]Dependency, error) {
	all := []Dependency{}
	if h, ok := src.(hullPackage); ok {
		for _, d := range h.p.Dependencies() {
			listed := Dependency{d.Name, "layer", registry.Redacted(d.Source), cmp.Or(d.Version, d.Ref), cmp.Or(d.Pin.Commit, d.Pin.Version), "locked"}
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
	subcharts, err := src.(helmChart).Dependencies()
	for _, d := range subcharts {
		listed := Dependency{d.Name, "subchart", registry.Redacted(d.Repository), d.Version, d.Locked, "ok"}
		if d.Present == nil {
			listed.Status = "missing"
		} else if !slices.ContainsFunc(d.Present, func(version string) bool { return registry.Meets(version, d.Version) }) {
			listed.Status = "wrong version"
		}
		all = append(all, listed)
	}
	return all, err
}

// Resolve fetches the dependencies of the package in a directory, and writes its
// lock if that changes. With keepLocked it takes the locked versions where they still fit.
func (f Finder) Resolve(ctx context.Context, dir string, keepLocked bool) error {
	if info, err := os.Stat(dir); err == nil && !info.IsDir() || f.IsRemote(dir) {
		return fmt.Errorf("%s is not a directory, so its dependencies cannot be changed", registry.Redacted(dir))
	}
	src, err := f.Open(ctx, dir, "")
	if err != nil {
		return err
	}
	if h, ok := src.(hullPackage); ok {
		return f.resolveLayers(ctx, dir, h.p, keepLocked)
	}
	return f.resolveSubcharts(ctx, dir, src.(helmChart).Chart, keepLocked)
}

func (f Finder) resolveLayers(ctx context.Context, dir string, p *pack.Package, keepLocked bool) error {
	resolved := p.Dependencies()
	for i, d := range resolved {
		if !d.Remote() {
			continue
		}
		if !keepLocked {
			d.Pin = pack.Pin{}
		}
		fetched, err := f.Fetch(ctx, dependencyRequest(d))
		if err != nil {
			return err
		}
		resolved[i].Pin = pack.Pin{Commit: fetched.Commit, Digest: fetched.Digest}
		src, err := f.load(ctx, fetched, d.Name)
		if err != nil {
			return err
		}
		if fetched.Commit == "" {
			resolved[i].Pin.Version = src.Package().Version
			// Such an entry would never count as locked.
			if has := src.Package().Version; d.Version != "" && !registry.Meets(has, d.Version) {
				return fmt.Errorf("%s has version %s, which does not meet %q", d.Name, has, d.Version)
			}
		}
	}
	path := filepath.Join(dir, pack.LockFile)
	if _, err := os.Stat(path); slices.Equal(resolved, p.Dependencies()) && (err == nil || len(resolved) == 0) {
		return nil
	}
	return atomicfile.Write(path, pack.Lock(resolved, time.Now()), 0o644)
}

func (f Finder) load(ctx context.Context, fetched registry.Fetched, name string) (Source, error) {
	at, err := f.locationOf(ctx, fetched, name)
	if err != nil {
		return nil, err
	}
	return Load(at)
}

// resolveSubcharts changes charts/ only once everything has been fetched.
func (f Finder) resolveSubcharts(ctx context.Context, dir string, c *chart.Chart, keepLocked bool) error {
	resolved, err := c.Dependencies()
	if err != nil {
		return err
	}
	outdated, err := c.LockedArchives()
	if err != nil {
		return err
	}
	archives := map[string][]byte{}
	for i := range resolved {
		d := &resolved[i]
		artifact, err := f.subchart(ctx, dir, d, keepLocked)
		if err != nil {
			return fmt.Errorf("dependency %s: %w", d.Name, err)
		}
		if artifact.Archive == nil { // It is kept by hand, even if it was once fetched.
			outdated = slices.DeleteFunc(outdated, func(name string) bool { return slices.Contains(archiveNames(d), name) })
			continue
		}
		archives[artifact.File] = artifact.Archive
		outdated = append(outdated, archiveNames(d)...)
	}
	lock, err := c.Lock(resolved, time.Now())
	if err != nil {
		return err
	}
	if err := replaceArchives(filepath.Join(dir, "charts"), archives, outdated); err != nil || lock == nil {
		return err
	}
	return atomicfile.Write(filepath.Join(dir, c.LockFile()), lock, 0o644)
}

func archiveNames(d *chart.Dependency) []string {
	var names []string
	for _, version := range d.Present {
		names = append(names, d.Name+"-"+version+".tgz")
	}
	return names
}

// subchart fills in the dependency's locked version and its repository's address. One with no repository has no archive.
func (f Finder) subchart(ctx context.Context, dir string, d *chart.Dependency, keepLocked bool) (artifact registry.Artifact, err error) {
	request := registry.Request{Source: d.Repository, Name: d.Name, Version: d.Version}
	if keepLocked && d.Locked != "" && registry.Meets(d.Locked, d.Version) {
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
		artifact, err = f.Artifact(ctx, filepath.Join(dir, local), d.Version)
	case isLocal:
		artifact, err = f.Artifact(ctx, local, d.Version)
	case strings.HasPrefix(d.Repository, "oci://"):
		request.Source = strings.TrimSuffix(d.Repository, "/") + "/" + d.Name
		artifact, err = f.fetchArtifact(ctx, request)
	default:
		r, unknown := f.Repository(strings.TrimPrefix(strings.TrimPrefix(d.Repository, "@"), "alias:"))
		if unknown != nil {
			return artifact, unknown
		}
		if !registry.IsRemote(d.Repository) {
			d.Repository, request.Source = r.URL, r.URL
		}
		artifact, err = f.fetchArtifact(ctx, request)
	}
	d.Locked = artifact.Version
	return artifact, err
}

// replaceArchives writes the archives, and removes the outdated ones that are not among them.
func replaceArchives(dir string, archives map[string][]byte, outdated []string) error {
	for name, data := range archives {
		if err := cmp.Or(os.MkdirAll(dir, 0o755), atomicfile.Write(filepath.Join(dir, name), data, 0o644)); err != nil {
			return err
		}
	}
	for _, name := range outdated {
		if archives[name] == nil && filepath.Base(name) == name {
			if err := os.Remove(filepath.Join(dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return nil
}
