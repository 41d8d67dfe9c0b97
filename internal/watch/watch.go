// Package watch keeps the findings of one or more clusters up to date. It only gets, lists and watches.
//
// It watches the metadata of the records, and of each kind that a release has.
// When an object changes, its release is compared again, by the same code as
// in hull drift. So the two cannot disagree, and nothing stays in memory but
// the findings and a few bytes for each object.
package watch

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// Cluster is one to watch.
type Cluster struct {
	// Context names it, where there are several.
	Context   string
	Inspector inspect.Inspector
	Scope     inspect.Scope
}

// Key names a release among all that are watched.
type Key struct {
	Context, Namespace, Name string
	// Tool is empty for hull's and Helm's, since a release may move between those.
	Tool string
}

// Entry is how one release stands. It is never changed once it is shown.
type Entry struct {
	Key
	// Found has no revision, and nothing else of note, while the release has none that is deployed.
	Found   drift.Release
	Package release.Package
	Health  []ready.Health
	// Busy says that a run is under way, so that the findings are those from before it.
	Busy bool
	// Trouble says that the last run failed or died, or that the record cannot be read.
	Trouble string

	// version changes with the record, and died says that a run has stopped without ending.
	version string
	died    bool
	// unreadable says that Trouble is about the record.
	unreadable bool
	past       *past
	// masker is for the reasons why its objects are not ready, which change without a new comparison.
	masker *mask.Masker
}

func (e *Entry) owner() object.Owner {
	return object.Owner{Tool: e.Found.ManagedBy, Namespace: e.Namespace, Name: e.Name}
}

// Compared reports whether the release has a state that hull drift would compare.
func (e *Entry) Compared() bool { return e.Found.Revision > 0 || e.Tool != "" }

// Condition is how far a cluster's findings can be relied on.
type Condition struct {
	Context string
	Scope   inspect.Scope
	// Whole says that the first comparison has ended.
	Whole bool
	// Stale is why the findings are no longer kept up, and Since when that began or ended.
	Stale     string
	Forbidden bool
	Since     time.Time
}

// view is one cluster's part of a Snapshot.
type view struct {
	Condition
	entries map[Key]*Entry
	// rest has what belongs to no release.
	rest drift.Report
}

// Watcher is safe for concurrent use.
type Watcher struct {
	followers []*follower
	// Observer must be set before Run.
	Observer Observer

	mu       sync.Mutex
	views    map[string]view
	timeline []Event
	changed  chan struct{}
	options  drift.Options
}

// Observer is told what happens, from any goroutine. It must not wait.
type Observer interface {
	// Events gets those of one cluster. Start says that they are what its first comparison found.
	Events(batch Batch)
	// Condition is told when a cluster goes stale, and when it is fresh again.
	Condition(Condition)
}

// New returns a watcher. It makes no request.
func New(clusters []Cluster, options drift.Options) *Watcher {
	w := &Watcher{views: map[string]view{}, changed: make(chan struct{}), options: options}
	for _, c := range clusters {
		w.followers = append(w.followers, newFollower(w, c))
		w.views[c.Context] = view{Condition: Condition{Context: c.Context, Scope: c.Scope, Since: time.Now()}}
	}
	return w
}

// Run watches until ctx ends. No cluster waits for another.
func (w *Watcher) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, f := range w.followers {
		running.Go(func() { f.run(ctx) })
	}
	running.Wait()
}

// SetPolicy has every release compared again, with other entries in force.
func (w *Watcher) SetPolicy(policy drift.Policy) {
	w.mu.Lock()
	w.options.Policy = policy
	w.mu.Unlock()
	for _, f := range w.followers {
		f.inbox.put(func(news *news) { news.everything = true })
	}
}

func (w *Watcher) driftOptions() drift.Options {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.options
}

// maxTimeline is how many events are remembered.
const maxTimeline = 1000

// update edits a cluster's view, and tells of what that changes.
func (w *Watcher) update(context string, edit func(*view)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.views[context]
	after := before
	edit(&after)
	if (before.Stale == "") != (after.Stale == "") {
		after.Since = time.Now()
		w.Observer.Condition(after.Condition)
	}
	w.views[context] = after
	if batch := (Batch{Events: eventsBetween(before, after), Start: !before.Whole}); len(batch.Events) > 0 {
		w.Observer.Events(batch)
		for _, event := range batch.Events {
			w.timeline = append(w.timeline, event.abridged())
		}
		w.timeline = slices.Clone(w.timeline[max(len(w.timeline)-maxTimeline, 0):])
	}
	close(w.changed)
	w.changed = make(chan struct{})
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

// Changed returns a channel that is closed at the next change.
func (w *Watcher) Changed() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changed
}

// Snapshot returns how things stand.
func (w *Watcher) Snapshot() Snapshot {
	w.mu.Lock()
	views, s := maps.Clone(w.views), Snapshot{Timeline: w.timeline}
	w.mu.Unlock()
	var reports []drift.Report
	var unreachable []string
	for _, context := range slices.Sorted(maps.Keys(views)) {
		v := views[context]
		s.Clusters = append(s.Clusters, v.Condition)
		entries := slices.SortedFunc(maps.Values(v.entries), func(a, b *Entry) int { return a.owner().Compare(b.owner()) })
		s.Entries = append(s.Entries, entries...)
		var compared []drift.Release
		var unreadable []string
		for _, e := range entries {
			if e.unreadable {
				unreadable = append(unreadable, e.Trouble)
			} else if e.Compared() {
				compared = append(compared, e.Found)
			}
		}
		reports = append(reports, drift.NewReport(compared...).Covering(unreadable).In(context), v.rest.In(context))
		if v.Stale != "" || !v.Whole {
			unreachable = append(unreachable, fmt.Sprintf("%s is stale: %s", v.Name(), cmp.Or(v.Stale, "its first comparison is under way")))
		}
	}
	s.Report = drift.Join(reports, unreachable)
	return s
}

// Name is how a sentence calls the cluster.
func (c Condition) Name() string {
	if c.Context == "" {
		return "the cluster"
	}
	return "the context " + c.Context
}

// Ready reports whether the first comparison is whole. A cluster that is down holds up no other.
func (s Snapshot) Ready() bool {
	underWay := func(c Condition) bool { return !c.Whole && c.Stale == "" }
	return !slices.ContainsFunc(s.Clusters, underWay) && slices.ContainsFunc(s.Clusters, func(c Condition) bool { return c.Whole })
}

// IsStale reports whether a context's findings are no longer kept up.
func (s Snapshot) IsStale(context string) bool {
	return slices.ContainsFunc(s.Clusters, func(c Condition) bool { return c.Context == context && c.Stale != "" })
}
