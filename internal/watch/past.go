package watch

import (
	"context"
	"slices"
	"sync"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// past is what a reader has asked of a release's history. It is kept until the record changes, so an open page costs no requests.
type past struct {
	mu        sync.Mutex
	revisions []release.Revision
	between   [2]int
	changes   []drift.Finding
}

func (w *Watcher) inspector(e *Entry) (*inspect.Inspector, inspect.Target) {
	f := w.followers[slices.IndexFunc(w.followers, func(f *follower) bool { return f.Context == e.Context })]
	return &f.Inspector, inspect.Target{Namespace: e.Namespace, Name: e.Name}
}

// History returns a release's revisions, the newest first. A tool with no record has none.
func (w *Watcher) History(ctx context.Context, e *Entry) ([]release.Revision, error) {
	e.past.mu.Lock()
	defer e.past.mu.Unlock()
	if e.Tool == "" && e.past.revisions == nil {
		inspector, target := w.inspector(e)
		head, err := inspector.History(ctx, target)
		if err != nil {
			return nil, err
		}
		e.past.revisions = head.Revisions
		slices.Reverse(e.past.revisions)
	}
	return e.past.revisions, nil
}

// Between returns how two revisions of a release differ.
func (w *Watcher) Between(ctx context.Context, e *Entry, from, to int) ([]drift.Finding, error) {
	e.past.mu.Lock()
	defer e.past.mu.Unlock()
	if e.past.between != [2]int{from, to} {
		inspector, target := w.inspector(e)
		changes, err := inspector.CompareRevisions(ctx, target, from, to)
		if err != nil {
			return nil, err
		}
		e.past.between, e.past.changes = [2]int{from, to}, changes
	}
	return e.past.changes, nil
}
