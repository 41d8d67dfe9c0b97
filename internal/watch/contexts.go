package watch

import (
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/envdiff"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube/manifest"
)

// ContextDiff is how the releases of two contexts differ, in their charts and images.
type ContextDiff struct {
	envdiff.Report
	// Known is false while one of the two is stale, or has not been read yet. The report is then empty.
	Known bool
}

// ContextDiffs compares the first context that was named with each of the others.
func (w *Watcher) ContextDiffs(s Snapshot) (diffs []ContextDiff) {
	first := w.followers[0].Cluster
	for _, other := range w.followers[1:] {
		d := ContextDiff{Known: s.isFresh(first.Context) && s.isFresh(other.Context)}
		d.From, d.To = first.Context, other.Context
		if d.Known {
			d.Report = s.compareContexts(first, other.Cluster)
		}
		diffs = append(diffs, d)
	}
	return diffs
}

func (s Snapshot) isFresh(context string) bool {
	for _, c := range s.Clusters {
		if c.Context == context {
			return c.Complete && !c.isStale()
		}
	}
	return false
}

func (s Snapshot) compareContexts(from, to Cluster) envdiff.Report {
	fromEntries, fromNames := s.releasesIn(from.Context)
	toEntries, toNames := s.releasesIn(to.Context)
	var releases []envdiff.Release
	var unreadable []string
	for _, pair := range envdiff.PairInScope(from.Scope.Namespace, fromNames, toNames) {
		switch {
		case pair.To < 0:
			releases = append(releases, envdiff.Outline(fromEntries[pair.From].deployed(), nil, nil))
		case pair.From < 0:
			releases = append(releases, envdiff.Outline(nil, toEntries[pair.To].deployed(), nil))
		case !fromEntries[pair.From].hasImages() || !toEntries[pair.To].hasImages():
			unreadable = append(unreadable, toEntries[pair.To].Name)
		default:
			old, next := fromEntries[pair.From], toEntries[pair.To]
			releases = append(releases, envdiff.Outline(old.deployed(), next.deployed(), plan.ChangedImages(old.images, next.images)))
		}
	}
	return envdiff.NewReport(from.Context, to.Context, releases, unreadable)
}

func (s Snapshot) releasesIn(context string) (entries []*Entry, names []envdiff.Name) {
	for _, e := range s.Entries {
		if e.Context == context && !e.isGroup() {
			entries = append(entries, e)
			names = append(names, envdiff.Name{Namespace: e.Namespace, Name: e.Name})
		}
	}
	return entries, names
}

// hasImages reports whether all the release's objects have been read, and no run is changing them.
func (e *Entry) hasImages() bool {
	isWhole := e.Found.Summary.Unknown == 0 && e.Found.OutdatedBy == nil
	isSettled := e.Compared() && !e.Busy
	return isWhole && isSettled
}

func (e *Entry) deployed() *envdiff.Deployed {
	return &envdiff.Deployed{Name: e.Name, Namespace: e.Namespace, Revision: e.Found.Revision, Package: e.Package}
}

func imagesOf(c inspect.Comparison) plan.ImageSet {
	var running []object.Object
	for _, v := range c.Views {
		if v.Running.Exists() {
			running = append(running, manifest.Normalize(v.Running, v.Type))
		}
	}
	slices.SortFunc(running, func(a, b object.Object) int { return a.ID().Compare(b.ID()) })
	return plan.ImageSetOf(running, c.Options.Masker)
}
