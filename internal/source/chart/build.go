package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	helmarchive "helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/fetch/archive"
	"hull.dev/hull/internal/source/fetch/registry"
)

// This file gives a chart the subcharts that it names. It works in memory, and resolve.go writes the result to disk.

// policy says when a remote dependency is fetched, and in which version.
type policy int

const (
	// fetchNewest is hull dependency update, and fetchLocked hull dependency build.
	fetchNewest policy = iota
	fetchLocked
	// fetchChanged fetches unless charts/ has the one version that the lock or Chart.yaml names.
	fetchChanged
	// fetchMissing takes from charts/ whatever fits. It is for a subchart's own dependencies, which Helm never builds.
	fetchMissing
)

// maxFolders bounds the file:// dependencies of one chart, at all depths. A few charts that name each other twice make millions.
const maxFolders = 1000

// builder builds one chart, with all the charts that its file:// dependencies lead to.
type builder struct {
	supplier source.Supplier
	// parents are the folders that are being built, one inside the other.
	parents []string
	// folders and size count what has been read for file:// dependencies.
	folders int
	size    int64
}

// built is what a chart's charts/ should hold.
type built struct {
	// resolved has each dependency with the version that was taken, and its repository's address in place of a name.
	resolved []subchart
	hasLock  bool
	// archives are those that were fetched or packed, by the name of the file.
	archives map[string][]byte
	// inPlace names those of archives that were packed from a folder of this very charts/.
	inPlace []string
	// dropped is what charts/ has, and should not.
	dropped []vendored
}

func (b *built) lists(name string) bool {
	return slices.ContainsFunc(b.resolved, func(d subchart) bool { return d.Name == name })
}

// building is the work on one chart.
type building struct {
	*builder
	built
	chart  *Chart
	at     fetch.Location
	policy policy
	// present is all of charts/. kept and packed have the entries that serve as they are, and those that a file:// leads to.
	present      []vendored
	kept, packed []vendored
}

func (b *builder) build(ctx context.Context, c *Chart, at fetch.Location, p policy) (*built, error) {
	dir, err := at.Resolve(".")
	if err != nil {
		return nil, at.ErrorAt(".", err)
	}
	if slices.Contains(b.parents, dir) {
		return nil, fmt.Errorf("%s depends on itself", c.name)
	}
	b.parents = append(b.parents, dir)
	defer func() { b.parents = b.parents[:len(b.parents)-1] }()

	loaded, err := c.load()
	if err != nil {
		return nil, err
	}
	w := &building{builder: b, chart: c, at: at, policy: p}
	w.built = built{resolved: dependenciesOf(loaded), hasLock: loaded.Lock != nil, archives: map[string][]byte{}}
	if w.present, err = c.vendored(); err != nil {
		return nil, err
	}
	for i := range w.resolved {
		d := &w.resolved[i]
		err := w.add(ctx, d)
		if err != nil {
			return nil, fmt.Errorf("%s: dependency %s: %w", at.Spell(c.dependenciesFile()), d.Name, err)
		}
	}
	for _, v := range w.present {
		if !slices.Contains(w.kept, v) && w.isOutdated(v, loaded.Lock) {
			w.drop(v)
		}
	}
	return &w.built, nil
}

// isOutdated reports whether a chart in charts/ that no dependency has kept must go. Like Helm, hull keeps a folder that
// Chart.yaml does not name, and an archive only if the chart has no dependencies and the lock does not say that it was fetched.
// See safeMoveDeps in https://github.com/helm/helm/blob/v4.3.2/pkg/downloader/manager.go.
func (w *building) isOutdated(v vendored, lock *helmchart.Lock) bool {
	switch {
	case !v.isArchive():
		return w.lists(v.name)
	case len(w.resolved) > 0:
		return true
	case lock == nil:
		return false
	}
	return slices.ContainsFunc(lock.Dependencies, func(l *helmchart.Dependency) bool {
		if l == nil || l.Repository == "" {
			return false
		}
		if isFolder(l.Repository) { // A run packs its newest version, and leaves the lock as it is.
			return v.name == l.Name
		}
		return v.entry == archiveName(l.Name, l.Version)
	})
}

// drop leaves a chart out. It says so unless that is an archive which a newer one replaces, since the user may have put it there.
func (w *building) drop(v vendored) {
	w.dropped = append(w.dropped, v)
	isDeleted := v.isArchive() && w.policy < fetchChanged
	place := w.at.Spell("charts/" + v.entry)
	switch {
	case isDeleted, slices.Contains(w.packed, v):
	case !w.lists(v.name):
		w.supplier.Warn(fmt.Sprintf("%s is left out, since %s does not name it; delete it, or list it", place, w.chart.dependenciesFile()))
	case !v.isArchive():
		w.supplier.Warn(fmt.Sprintf("%s is a second copy of the dependency %s, which comes from its repository; delete it", place, v.name))
	}
}

func isFolder(repository string) bool { return strings.HasPrefix(repository, "file://") }

func archiveName(chart, version string) string { return chart + "-" + version + ".tgz" }

// add finds one dependency, and fills in the version that it has.
func (w *building) add(ctx context.Context, d *subchart) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	copies := slices.DeleteFunc(slices.Clone(w.present), func(v vendored) bool { return v.name != d.Name })
	folder, isLocal := d.folder()
	switch {
	case isLocal:
		return w.addFolder(ctx, d, folder, copies)
	case d.Repository != "":
		return w.addRemote(ctx, d, copies)
	case len(copies) == 0 && w.policy != fetchMissing:
		return errors.New("it names no repository, and is not in charts/")
	}
	// With no repository, what is in charts/ is the user's own, even if it was once fetched.
	w.kept = append(w.kept, copies...)
	d.Locked = d.Version
	return nil
}

// addFolder packs a file:// dependency as it is now, with its own dependencies.
func (w *building) addFolder(ctx context.Context, d *subchart, folder string, copies []vendored) error {
	sub, at, err := openFolder(w.at, folder)
	// A chart that was copied from another repository has its subcharts, but not the folders that they came from.
	wasCopied := errors.Is(err, fs.ErrNotExist) && w.policy == fetchMissing
	if v, found := highest(copies, d.Version); wasCopied && found {
		w.keep(d, v)
		return nil
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(d.check(sub), w.count(sub)); err != nil {
		return err
	}
	if !at.Packed { // An archive has its subcharts already.
		own, err := w.build(ctx, sub, at, fetchMissing)
		if err != nil {
			return err
		}
		sub = sub.with(own)
	}
	files, _ := sub.Files() // A chart's files are in memory.
	data, err := archive.Pack(d.Name, files)
	if err != nil {
		return err
	}
	name := w.addArchive(d, sub, data)
	dir, _ := at.Resolve(".") // It has just been read.
	for _, v := range copies {
		if resolved, _ := w.at.Resolve("charts/" + v.entry); resolved == dir {
			w.packed = append(w.packed, v)
			w.inPlace = append(w.inPlace, name)
		}
	}
	return nil
}

// count holds all the file:// dependencies together to the limits of one chart.
func (b *builder) count(c *Chart) error {
	b.folders++
	for _, file := range c.files {
		b.size += int64(len(file.Data))
	}
	if b.folders > maxFolders || b.size > archive.MaxSize {
		return fmt.Errorf("the file:// dependencies are more than the limit of %d charts or %d MiB", maxFolders, archive.MaxSize>>20)
	}
	return nil
}

// check refuses a chart that is not the one that the dependency asks for.
func (d subchart) check(found *Chart) error {
	m := found.metadata
	if m.Name != d.Name {
		return fmt.Errorf("%s is the chart %s", found.name, m.Name)
	}
	if d.Version != "" && !registry.Meets(m.Version, d.Version) {
		return fmt.Errorf("%s has version %s, which does not meet %q", found.name, m.Version, d.Version)
	}
	return nil
}

func (w *building) addRemote(ctx context.Context, d *subchart, copies []vendored) error {
	// A subchart's vendored dependency needs no repository, so its name need not be known.
	if v, found := highest(copies, d.wanted()); found && w.policy == fetchMissing {
		w.keep(d, v)
		return nil
	}
	if !registry.IsRemote(d.Repository) {
		r, err := w.supplier.Repository(strings.TrimPrefix(strings.TrimPrefix(d.Repository, "@"), "alias:"))
		if err != nil {
			return err
		}
		d.Repository = r.URL
	}
	request := registry.Request{Source: d.Repository, Name: d.Name, Version: d.wanted()}
	switch w.policy {
	case fetchNewest:
		request.Version = d.Version
	case fetchChanged:
		if w.hasLock && !d.isPinned() {
			return fmt.Errorf("%s has no version from %s that meets %q; run hull dependency update, or delete that file",
				w.chart.lockFile(), registry.Redacted(d.Repository), d.Version)
		}
		if v, found := d.current(copies); found {
			w.keep(d, v)
			return nil
		}
	}
	switch {
	case registry.IsOCI(d.Repository):
		request.Source = strings.TrimSuffix(d.Repository, "/") + "/" + d.Name
	case registry.IsGit(d.Repository):
		return errors.New("a subchart cannot come from git")
	}
	src, fetched, err := w.supplier.FetchSource(ctx, request)
	if err != nil {
		return err
	}
	sub, isChart := src.(*Chart)
	if !isChart {
		return errors.New("it is not a Helm chart")
	}
	w.addArchive(d, sub, fetched.Archive)
	return nil
}

// hasMoved reports whether the lock has the dependency from another repository than Chart.yaml names now.
func (d subchart) hasMoved() bool {
	plain := func(address string) string { return strings.TrimSuffix(registry.Redacted(address), "/") }
	isAddress := registry.IsRemote(d.LockedFrom) || isFolder(d.LockedFrom)
	return isAddress && plain(d.LockedFrom) != plain(d.Repository)
}

// isPinned reports whether the lock or Chart.yaml names the one version to take.
func (d subchart) isPinned() bool {
	if d.lockFits() && !d.hasMoved() {
		return true
	}
	return registry.IsVersion(d.Version)
}

// current returns the chart in charts/ that makes a request needless. An archive must have the very version that
// is pinned, since any other may be left from an earlier run. A folder only has to fit, since no run writes one.
func (d subchart) current(copies []vendored) (vendored, bool) {
	if d.hasMoved() {
		return vendored{}, false
	}
	candidates := slices.DeleteFunc(slices.Clone(copies), func(v vendored) bool {
		isExact := v.version == d.wanted() || registry.IsVersion(d.wanted())
		return v.isArchive() && !isExact
	})
	return highest(candidates, d.wanted())
}

// highest returns the copy with the highest version that meets a constraint. Of two, it takes a folder before an archive.
func highest(copies []vendored, constraint string) (best vendored, found bool) {
	var versions []string
	for _, v := range copies {
		versions = append(versions, v.version)
	}
	version, err := registry.Highest(versions, constraint)
	if err != nil {
		return best, false
	}
	for _, v := range copies {
		beatsBest := !found || best.isArchive()
		if v.version == version && beatsBest {
			best, found = v, true
		}
	}
	return best, found
}

func (w *building) keep(d *subchart, v vendored) {
	w.kept = append(w.kept, v)
	d.Locked = v.version
}

// addArchive returns the archive's name. Helm has checked that neither a chart's name nor its version holds a slash.
func (w *building) addArchive(d *subchart, sub *Chart, data []byte) string {
	name := archiveName(sub.metadata.Name, sub.metadata.Version)
	w.archives[name] = data
	d.Locked = sub.metadata.Version
	return name
}

// with returns the chart with the subcharts that were built for it. It lacks Chart.lock, which no template
// can read, so that its digest is the same before and after a run has written that file.
func (c *Chart) with(b *built) *Chart {
	changed := *c
	changed.files = slices.DeleteFunc(slices.Clone(c.files), func(file helmarchive.BufferedFile) bool {
		entry := entryOf(file.Name)
		isDropped := slices.ContainsFunc(b.dropped, func(v vendored) bool { return v.entry == entry })
		isReplaced := isDropped || b.archives[entry] != nil
		return isReplaced || file.Name == "Chart.lock"
	})
	for name, data := range b.archives {
		changed.files = append(changed.files, helmarchive.BufferedFile{Name: "charts/" + name, Data: data})
	}
	changed.sortFiles()
	return &changed
}
