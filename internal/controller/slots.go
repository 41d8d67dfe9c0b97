package controller

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// slots bound how many releases are worked on at once. No namespace gets them all, so a tenant with slow charts stops no other.
type slots struct {
	all   *semaphore.Weighted
	share int64

	mu          sync.Mutex
	byNamespace map[string]*semaphore.Weighted
}

func newSlots(o Options) *slots {
	count := int64(o.Concurrency)
	s := &slots{all: semaphore.NewWeighted(count), share: max(count*3/4, 1), byNamespace: map[string]*semaphore.Weighted{}}
	if o.WatchNamespace != "" {
		s.share = count
	}
	return s
}

// take waits for a slot. Free may be called more than once.
func (s *slots) take(ctx context.Context, namespace string) (free func(), err error) {
	s.mu.Lock()
	if s.byNamespace[namespace] == nil {
		s.byNamespace[namespace] = semaphore.NewWeighted(s.share)
	}
	own := s.byNamespace[namespace]
	s.mu.Unlock()
	if own.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	if s.all.Acquire(ctx, 1) != nil {
		own.Release(1)
		return nil, context.Cause(ctx)
	}
	return sync.OnceFunc(func() {
		s.all.Release(1)
		own.Release(1)
	}), nil
}
