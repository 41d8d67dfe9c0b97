package watch

import (
	"context"
	"slices"
	"sync"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// historyCache has what a reader last asked of a release's history. It lasts until the record changes, so an open page costs no requests.
type historyCache struct {
	mu        sync.Mutex
	revisions []release.Revision
	// changes are those between the two revisions.
	between [2]int
	changes []drift.Finding
}

func (w *Watcher) inspectorOf(e *Entry) *inspect.Inspector {
	i := slices.IndexFunc(w.followers, func(f *follower) bool { return f.Context == e.Context })
	return &w.followers[i].Inspector
}

// History returns a release's revisions, the newest first. A tool with no record has none.
func (w *Watcher) History(ctx context.Context, e *Entry) ([]release.Revision, error) {
	if e.isGroup() {
		return nil, nil
	}
	cache := e.history
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.revisions == nil {
		head, err := w.inspectorOf(e).History(ctx, e.target())
		if err != nil {
			return nil, err
		}
		cache.revisions = head.Revisions
		slices.Reverse(cache.revisions)
	}
	return cache.revisions, nil
}

// Between returns how two revisions of a release differ.
func (w *Watcher) Between(ctx context.Context, e *Entry, from, to int) ([]drift.Finding, error) {
	cache := e.history
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.between != [2]int{from, to} {
		changes, err := w.inspectorOf(e).CompareRevisions(ctx, e.target(), from, to)
		if err != nil {
			return nil, err
		}
		cache.between = [2]int{from, to}
		cache.changes = changes
	}
	return cache.changes, nil
}
