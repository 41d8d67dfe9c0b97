// Package parallel does the same work for many things side by side.
package parallel

import (
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// width hides the round trip to a distant cluster, and is well within what the
// API server queues for one user.
const width = 32

// Each calls do for every item and its index, and returns the first error. A
// failure does not cancel the others: a write that is cut off leaves its
// outcome unknown.
func Each[T any](items []T, do func(i int, item T) error) error { return Some(width, items, do) }

// Some is Each with fewer at once, for work that takes much memory.
func Some[T any](atOnce int, items []T, do func(i int, item T) error) error {
	if len(items) == 1 {
		return do(0, items[0])
	}
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, item := range items {
		group.Go(func() error { return do(i, item) })
	}
	return group.Wait()
}

// All runs the tasks at once, and returns the first error.
func All(tasks ...func() error) error {
	return Each(tasks, func(_ int, task func() error) error { return task() })
}

// Compute is Each for work that makes no request and cannot fail: each processor takes one share of the items.
func Compute[T any](items []T, do func(i int, item T)) {
	var group sync.WaitGroup
	shares := min(runtime.GOMAXPROCS(0), len(items))
	for share := range shares {
		group.Go(func() {
			for i := share; i < len(items); i += shares {
				do(i, items[i])
			}
		})
	}
	group.Wait()
}
