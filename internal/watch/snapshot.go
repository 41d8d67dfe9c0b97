package watch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// Key names a release, or a group of objects that a tool with no record has applied, among all that are watched.
type Key struct {
	Context, Namespace, Name string
	// Tool is set only for a group. A release keeps its key when it moves from one installer to another.
	Tool string
}

func (k Key) isGroup() bool { return k.Tool != "" }

func (k Key) target() inspect.Target { return inspect.Target{Namespace: k.Namespace, Name: k.Name} }

// Entry is what is known of one release or group. It is never changed once it is published.
type Entry struct {
	Key
	// Found has only the release's name and installer while no revision is deployed.
	Found   drift.Release
	Package release.Package
	Health  []ready.Health
	// Busy says that a run is under way, and that the findings are those from before it.
	Busy bool
	// Trouble says that the last run failed or died, or that the record cannot be read.
	Trouble string

	// images are those that run. Only a watcher of several contexts keeps them.
	images plan.ImageSet
	// compared is when the findings were read.
	compared time.Time
	// version changes with the record. See versionOf.
	version string
	// died and unreadable say that Trouble is about a run that stopped without finishing, or about the record.
	died, unreadable bool
	history          *historyCache
	// masker is kept for the messages of Health, which are refreshed without a new comparison.
	masker *mask.Masker
}

func (e *Entry) owner() object.Owner {
	return object.Owner{Tool: e.Found.ManagedBy, Namespace: e.Namespace, Name: e.Name}
}

// Compared reports whether the release has a state that hull drift would compare.
func (e *Entry) Compared() bool { return e.Found.Revision > 0 || e.isGroup() }

// Condition says how far a cluster's findings can be relied on.
type Condition struct {
	Context string
	Scope   inspect.Scope
	// Complete says that the first comparison is complete.
	Complete bool
	// Stale is why the findings are no longer kept up to date, or empty. Forbidden says that it is for lack of rights.
	Stale     string
	Forbidden bool
	// Since is when the cluster last went stale, or became fresh.
	Since time.Time
}

func (c Condition) isStale() bool { return c.Stale != "" }

// Name returns the cluster's name for use in a sentence.
func (c Condition) Name() string {
	if c.Context == "" {
		return "the cluster"
	}
	return "the context " + c.Context
}

func (c Condition) String() string {
	if c.isStale() {
		return c.Name() + " is stale: " + c.Stale
	}
	return c.Name() + " is watched again"
}

// view is one cluster's part of a Snapshot.
type view struct {
	Condition
	entries map[Key]*Entry
	// rest has the unmanaged objects, and the kinds that cannot be watched.
	rest drift.Report
}

// Snapshot is all that is known at one moment.
type Snapshot struct {
	Clusters []Condition
	// Entries are sorted by context, namespace and name.
	Entries []*Entry
	// Report is what hull drift would give.
	Report drift.Report
	// Timeline has the newest event last.
	Timeline []Event
}

// Snapshot returns what was last published for each cluster.
func (w *Watcher) Snapshot() Snapshot {
	w.mu.Lock()
	views := maps.Clone(w.views)
	s := Snapshot{Timeline: w.timeline}
	w.mu.Unlock()

	var reports []drift.Report
	var unreachable []string
	for _, context := range slices.Sorted(maps.Keys(views)) {
		v := views[context]
		entries := slices.SortedFunc(maps.Values(v.entries), func(a, b *Entry) int { return a.owner().Compare(b.owner()) })
		s.Clusters = append(s.Clusters, v.Condition)
		s.Entries = append(s.Entries, entries...)
		reports = append(reports, reportOf(entries).In(context), v.rest.In(context))
		if v.isStale() || !v.Complete {
			why := cmp.Or(v.Stale, "its first comparison is under way")
			unreachable = append(unreachable, fmt.Sprintf("%s is stale: %s", v.Name(), why))
		}
	}
	s.Report = drift.Join(reports, unreachable)
	return s
}

func reportOf(entries []*Entry) drift.Report {
	var compared []drift.Release
	var unreadable []string
	for _, e := range entries {
		if e.unreadable {
			unreadable = append(unreadable, e.Trouble)
		} else if e.Compared() {
			compared = append(compared, e.Found)
		}
	}
	return drift.NewReport(compared...).Covering(unreadable)
}

// Ready reports whether the first comparison is complete in each cluster that can be reached, and in at least one.
func (s Snapshot) Ready() bool {
	anyWhole := false
	for _, c := range s.Clusters {
		if c.Complete {
			anyWhole = true
		} else if !c.isStale() {
			return false
		}
	}
	return anyWhole
}

// IsStale reports whether a context's findings are no longer kept up to date.
func (s Snapshot) IsStale(context string) bool {
	return slices.ContainsFunc(s.Clusters, func(c Condition) bool { return c.Context == context && c.isStale() })
}
