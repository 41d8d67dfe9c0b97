package controller

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// slots bound how many releases are worked on at once. One namespace gets at most
// three quarters of them, so that a tenant with slow charts cannot stop the others.
type slots struct {
	all *semaphore.Weighted
	// perNamespace is the size of each semaphore in byNamespace.
	perNamespace int64

	mu          sync.Mutex
	byNamespace map[string]*semaphore.Weighted
}

func newSlots(o Options) *slots {
	count := int64(o.Concurrency)
	s := &slots{all: semaphore.NewWeighted(count), perNamespace: max(count*3/4, 1), byNamespace: map[string]*semaphore.Weighted{}}
	if o.WatchNamespace != "" { // There is no other namespace to leave room for.
		s.perNamespace = count
	}
	return s
}

// take waits for a slot. Free may be called more than once.
func (s *slots) take(ctx context.Context, namespace string) (free func(), err error) {
	s.mu.Lock()
	if s.byNamespace[namespace] == nil {
		s.byNamespace[namespace] = semaphore.NewWeighted(s.perNamespace)
	}
	own := s.byNamespace[namespace]
	s.mu.Unlock()
	if err := own.Acquire(ctx, 1); err != nil {
		return nil, context.Cause(ctx)
	}
	if err := s.all.Acquire(ctx, 1); err != nil {
		own.Release(1)
		return nil, context.Cause(ctx)
	}
	return sync.OnceFunc(func() {
		s.all.Release(1)
		own.Release(1)
	}), nil
}
