package chart

import (
	"bytes"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/registry"
)

// subchart is an entry of dependencies in Chart.yaml.
type subchart struct {
	Name, Version, Repository string
	// Locked and LockedFrom are its version and its repository in the lock. They are empty if the lock lacks it.
	Locked, LockedFrom string
}

// folder returns the path of a file:// dependency, and reports whether it is one.
func (d subchart) folder() (string, bool) { return strings.CutPrefix(d.Repository, "file://") }

// lockFits reports whether the lock has a version that Chart.yaml still allows.
func (d subchart) lockFits() bool { return d.Locked != "" && registry.Meets(d.Locked, d.Version) }

// wanted returns the locked version if that fits, and otherwise the constraint.
func (d subchart) wanted() string {
	if d.lockFits() {
		return d.Locked
	}
	return d.Version
}

// dependenciesOf returns a chart's dependencies, in the order of Chart.yaml.
func dependenciesOf(loaded *helmchart.Chart) []subchart {
	var locked []*helmchart.Dependency
	if loaded.Lock != nil {
		locked = slices.DeleteFunc(slices.Clone(loaded.Lock.Dependencies), func(d *helmchart.Dependency) bool { return d == nil })
	}
	all := make([]subchart, len(loaded.Metadata.Dependencies))
	for i, d := range loaded.Metadata.Dependencies {
		all[i] = subchart{Name: d.Name, Version: d.Version, Repository: d.Repository}
	}
	// One chart may be listed under several aliases, and the lock has no alias. So each of its
	// entries serves once, and goes first to a dependency that allows its version.
	for _, mustFit := range []bool{true, false} {
		for i, d := range all {
			j := slices.IndexFunc(locked, func(l *helmchart.Dependency) bool {
				fits := !mustFit || registry.Meets(l.Version, d.Version)
				return l.Name == d.Name && fits
			})
			if d.Locked == "" && j >= 0 {
				all[i].Locked, all[i].LockedFrom = locked[j].Version, locked[j].Repository
				locked = slices.Delete(locked, j, j+1)
			}
		}
	}
	return all
}

// vendored is a chart in charts/, as an archive or unpacked.
type vendored struct {
	// entry is the name of its file or folder there.
	entry         string
	name, version string
}

func (v vendored) isArchive() bool { return path.Ext(v.entry) == ".tgz" }

// entryOf returns the file or folder of charts/ that a file of a chart is in, or "".
func entryOf(file string) string {
	inside, found := strings.CutPrefix(file, "charts/")
	if !found {
		return ""
	}
	entry, _, _ := strings.Cut(inside, "/")
	return entry
}

// vendored lists the charts that Helm loads from charts/. Helm itself does not say which file each came from.
// See LoadFiles in https://github.com/helm/helm/blob/v4.3.2/pkg/chart/v2/loader/load.go.
func (c *Chart) vendored() ([]vendored, error) {
	var all []vendored
	for _, file := range c.files {
		v := vendored{entry: entryOf(file.Name)}
		if v.entry == "" || strings.ContainsAny(v.entry[:1], "_.") {
			continue
		}
		var loaded *helmchart.Chart
		var err error
		switch {
		case v.isArchive():
			loaded, err = loader.LoadArchive(bytes.NewReader(file.Data))
		case file.Name == path.Join("charts", v.entry, Manifest):
			loaded, err = loader.LoadFiles([]*archive.BufferedFile{{Name: Manifest, Data: file.Data}})
		default:
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path.Join(c.name, file.Name), err)
		}
		v.name, v.version = loaded.Name(), loaded.Metadata.Version
		all = append(all, v)
	}
	return all, nil
}

// openFolder reads the chart that a file:// dependency of the chart at parent leads to.
func openFolder(parent fetch.Location, folder string) (*Chart, fetch.Location, error) {
	at, err := parent.Join(folder)
	if err != nil {
		return nil, at, fmt.Errorf("%s: %w", folder, err)
	}
	if at, err = at.Unpacked(); err != nil {
		return nil, at, err
	}
	manifest, err := at.Stat(Manifest)
	if err != nil {
		return nil, at, err
	}
	if manifest == nil {
		return nil, at, at.ErrorAt(Manifest, fs.ErrNotExist)
	}
	c, err := open(at)
	return c, at, err
}
