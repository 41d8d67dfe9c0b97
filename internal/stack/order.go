package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"hull.dev/hull/internal/stack/helmfile"
)

// needsOf returns the releases of the same file that one needs, and that are to be there.
func needsOf(r *helmfile.Release) []*helmfile.Release {
	return slices.DeleteFunc(slices.Clone(r.File.Releases), func(other *helmfile.Release) bool {
		return !other.Enabled || !slices.Contains(r.Needs, other.ID())
	})
}

// allNeedsOf follows needs through every release between, selected or not, and across files.
func allNeedsOf(r *helmfile.Release, byID map[string]*helmfile.Release) map[*helmfile.Release]bool {
	found := map[*helmfile.Release]bool{}
	for queue := []*helmfile.Release{r}; len(queue) > 0; queue = queue[1:] {
		for _, id := range queue[0].Needs {
			if needed := byID[id]; needed != nil && !found[needed] {
				found[needed] = true
				queue = append(queue, needed)
			}
		}
	}
	return found
}

// index has the enabled releases of the files that some releases are in.
func index(releases []*helmfile.Release) map[string]*helmfile.Release {
	byID := map[string]*helmfile.Release{}
	for i, r := range releases {
		if i > 0 && r.File == releases[i-1].File {
			continue
		}
		for _, sibling := range r.File.Releases {
			if sibling.Enabled {
				byID[sibling.ID()] = sibling
			}
		}
	}
	return byID
}

// check refuses a release that stands twice, and needs that lead nowhere, in a cycle, or into a later file.
func check(stack *helmfile.Stack) error {
	var all []*helmfile.Release
	named, first := map[string]bool{}, map[string]*helmfile.Release{}
	for _, file := range stack.Files {
		for _, r := range file.Releases {
			named[r.ID()] = true
			// Selectors may deal one file's releases out over several uses of it.
			if id := r.Context() + r.ID(); r.Enabled && r.Selected && first[id] != nil {
				return duplicate(r, first[id])
			} else if r.Enabled && r.Selected {
				first[id] = r
				all = append(all, r)
			}
		}
		for _, r := range file.Releases {
			if i := slices.IndexFunc(r.Needs, func(id string) bool { return !named[id] }); i >= 0 && r.Enabled && r.Selected {
				return r.Fault(fmt.Errorf("it needs %s, which neither this file nor an earlier one defines", strings.TrimLeft(r.Needs[i], "/")))
			}
		}
	}
	byID := index(all)
	for _, r := range all {
		if allNeedsOf(r, byID)[byID[r.ID()]] {
			return r.Fault(errors.New("its needs lead back to itself"))
		}
	}
	return nil
}

// inOrder puts each release after those that it needs, and keeps the files apart.
func inOrder(releases []*helmfile.Release) []*helmfile.Release {
	byID := index(releases)
	place, depth := map[*helmfile.File]int{}, map[*helmfile.Release]int{}
	for i, r := range releases {
		place[r.File] = i
		depth[r] = len(allNeedsOf(r, byID)) // A release has more of these than any that it needs.
	}
	return slices.SortedStableFunc(slices.Values(releases), func(a, b *helmfile.Release) int {
		return cmp.Or(cmp.Compare(place[a.File], place[b.File]), cmp.Compare(depth[a], depth[b]))
	})
}

// direction is which way needs are followed.
type direction int

const (
	needsFirst direction = iota
	needsLast
)

// BlockedError is a release that was passed over, since one that had to come before it failed.
type BlockedError struct {
	By string
}

func (e *BlockedError) Error() string {
	return "it was passed over, since " + e.By + " did not succeed"
}

// schedule is some releases, and the order among them.
type schedule struct {
	releases []*helmfile.Release
	needs    map[*helmfile.Release]map[*helmfile.Release]bool
	way      direction
}

func newSchedule(releases []*helmfile.Release, way direction) schedule {
	s := schedule{inOrder(releases), map[*helmfile.Release]map[*helmfile.Release]bool{}, way}
	byID := index(releases)
	for _, r := range releases {
		s.needs[r] = allNeedsOf(r, byID)
	}
	if way == needsLast {
		slices.Reverse(s.releases)
	}
	return s
}

// dependsOn reports whether a release cannot do without an earlier one's success.
func (s schedule) dependsOn(r, earlier *helmfile.Release) bool {
	return s.way == needsFirst && s.needs[r][earlier] || s.way == needsLast && s.needs[earlier][r]
}

// before returns the places of the releases that have to end before the one at i begins.
func (s schedule) before(i int) (places []int) {
	for j, earlier := range s.releases[:i] {
		if earlier.File != s.releases[i].File || s.dependsOn(s.releases[i], earlier) {
			places = append(places, j)
		}
	}
	return places
}

// run starts each release as soon as it may, and returns the error of each. A failure stops what depends on it, and all later files.
func (s schedule) run(ctx context.Context, atOnce int, do func(i int, r *helmfile.Release) error) []error {
	faults := make([]error, len(s.releases))
	done := make([]chan struct{}, len(s.releases))
	slots := make(chan struct{}, atOnce)
	var running sync.WaitGroup
	for i, r := range s.releases {
		done[i] = make(chan struct{})
		running.Go(func() {
			defer close(done[i])
			for _, j := range s.before(i) {
				if <-done[j]; faults[j] != nil {
					faults[i] = cmp.Or(faults[i], error(&BlockedError{s.releases[j].Name}))
				}
			}
			slots <- struct{}{}
			defer func() { <-slots }()
			if faults[i] = cmp.Or(faults[i], context.Cause(ctx)); faults[i] == nil {
				faults[i] = do(i, r)
			}
		})
	}
	running.Wait()
	return faults
}
