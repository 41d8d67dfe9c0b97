// Package parallel runs the same function for many items at once.
// [Each] is for requests, which mostly wait, and [Compute] for work that keeps a processor busy.
package parallel

import (
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// width is how many calls Each runs at once. That is enough to hide the round trip to a
// distant cluster, and well within what the API server queues for one user.
const width = 32

// Each calls do for every item and its index, and returns the first error. A failure
// does not cancel the other calls, because a cancelled write may or may not have happened.
func Each[T any](items []T, do func(i int, item T) error) error { return Some(width, items, do) }

// Some is like Each with a lower limit, for work that takes much memory.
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

// Compute is like Each, for work that makes no request and cannot fail. It starts one goroutine for each processor.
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
