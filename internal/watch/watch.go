// Package watch keeps the findings of one or more clusters up to date. It only gets, lists and watches.
//
// It watches the metadata of the records, and of each kind that a release has. When an object changes, its
// release is read and compared again, by the same code as in hull drift. So the two cannot disagree, and
// nothing stays in memory but the findings and a few bytes for each object.
//
// Each cluster has a follower, which works in rounds:
//
//  1. Its streams, one for each watch, put what they see into an inbox.
//  2. It turns that news into tasks in its work queue, such as to compare one release.
//  3. It does all the tasks that are due.
//  4. It publishes the results to the [Watcher], which tells its [Observer] of each finding that came or went.
package watch

import (
	"context"
	"slices"
	"sync"
	"time"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
)

// Cluster is a cluster to watch.
type Cluster struct {
	// Context names it, where there are several.
	Context   string
	Inspector inspect.Inspector
	Scope     inspect.Scope
	// AuditLog has a source for each file of the cluster's audit log, if it is given.
	AuditLog []AuditSource
}

// Watcher holds the findings of all clusters. It is safe for concurrent use.
type Watcher struct {
	followers []*follower
	// Observer must be set before Run.
	Observer Observer

	mu sync.Mutex
	// views has what each follower last published, by context.
	views    map[string]view
	timeline []Event
	changed  chan struct{}
	options  drift.Options
	health   ready.Rules
}

// Observer is told what happens, from any goroutine. It must not block.
type Observer interface {
	// Events gets the events of one round in one cluster.
	Events(batch Batch)
	// Condition is called when a cluster goes stale, and when it is fresh again.
	Condition(Condition)
}

// New returns a watcher. It makes no request.
func New(clusters []Cluster, options drift.Options, health ready.Rules) *Watcher {
	w := &Watcher{views: map[string]view{}, changed: make(chan struct{}), options: options, health: health}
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

// SetPolicy replaces the policy, and has every release compared again.
func (w *Watcher) SetPolicy(policy drift.Policy, health ready.Rules) {
	w.mu.Lock()
	w.options.Policy = policy
	w.health = health
	w.mu.Unlock()
	for _, f := range w.followers {
		f.queue.incoming.Add(task{kind: compareAll})
	}
}

func (w *Watcher) driftOptions() drift.Options {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.options
}

func (w *Watcher) healthRules() ready.Rules {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.health
}

// Changed returns a channel that is closed at the next change.
func (w *Watcher) Changed() <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.changed
}

// maxTimeline is how many events are remembered.
const maxTimeline = 1000

// update replaces a cluster's view, and tells the observer what has changed.
func (w *Watcher) update(after view) {
	w.mu.Lock()
	defer w.mu.Unlock()
	before := w.views[after.Context]
	after.Since = before.Since
	if before.isStale() != after.isStale() {
		after.Since = time.Now()
		w.Observer.Condition(after.Condition)
	}
	w.views[after.Context] = after
	if events := eventsBetween(before, after); len(events) > 0 {
		w.Observer.Events(Batch{Events: events, Start: !before.Complete})
		for _, event := range events {
			w.timeline = append(w.timeline, event.abridged())
		}
		w.timeline = slices.Clone(w.timeline[max(len(w.timeline)-maxTimeline, 0):])
	}
	close(w.changed)
	w.changed = make(chan struct{})
}
