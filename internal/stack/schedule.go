package stack

import (
	"context"
	"sync"

	"hull.dev/hull/internal/stack/helmfile"
)

// direction says whether a release comes after those that it needs, or before them.
type direction int

const (
	// needsFirst is the order of an install.
	needsFirst direction = iota
	// needsLast is the order of an uninstall.
	needsLast
)

// BlockedError means that a release was skipped, because one that had to come before it failed.
type BlockedError struct {
	// By names that release, or its file.
	By string
}

func (e *BlockedError) Error() string {
	return "skipped, because " + e.By + " did not succeed"
}

// schedule is some releases in an order in which they can run, with what each one has to wait for.
type schedule struct {
	releases  []*helmfile.Release
	needs     map[*helmfile.Release]map[*helmfile.Release]bool
	direction direction
}

func newSchedule(releases []*helmfile.Release, d direction) schedule {
	s := schedule{releases: inOrder(releases, d), needs: map[*helmfile.Release]map[*helmfile.Release]bool{}, direction: d}
	byID := indexFilesOf(releases)
	for _, r := range releases {
		s.needs[r] = allNeedsOf(r, byID)
	}
	return s
}

// waitsFor reports whether a release may begin only after an earlier one has succeeded.
func (s schedule) waitsFor(r, earlier *helmfile.Release) bool {
	if r.File != earlier.File { // Files run one after the other.
		return true
	}
	if s.direction == needsLast {
		return s.needs[earlier][r]
	}
	return s.needs[r][earlier]
}

// before returns the indexes of the releases that the one at i waits for.
func (s schedule) before(i int) (indexes []int) {
	for j, earlier := range s.releases[:i] {
		if s.waitsFor(s.releases[i], earlier) {
			indexes = append(indexes, j)
		}
	}
	return indexes
}

// run calls do for each release as soon as it may begin, for at most atOnce at a time, and returns the error of each.
// A release that waits for a failed one is skipped with a [BlockedError]. Once ctx has ended, all the rest are skipped.
func (s schedule) run(ctx context.Context, atOnce int, do func(i int, r *helmfile.Release) error) []error {
	errs := make([]error, len(s.releases))
	done := make([]chan struct{}, len(s.releases))
	slots := make(chan struct{}, atOnce)

	runOne := func(i int) error {
		var blocked error
		for _, j := range s.before(i) {
			<-done[j]
			if errs[j] != nil && blocked == nil {
				blocked = &BlockedError{By: s.releases[j].Name}
			}
		}
		if atOnce == 1 && i > 0 { // A pipeline that asks for one at a time relies on their order too.
			<-done[i-1]
		}
		slots <- struct{}{}
		defer func() { <-slots }()
		if blocked != nil {
			return blocked
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return do(i, s.releases[i])
	}

	var running sync.WaitGroup
	for i := range s.releases {
		done[i] = make(chan struct{})
		running.Go(func() {
			defer close(done[i])
			errs[i] = runOne(i)
		})
	}
	running.Wait()
	return errs
}
