package stack

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/stack/helmfile"
)

// needsInFile returns the enabled releases of the same file that a release needs directly.
func needsInFile(r *helmfile.Release) []*helmfile.Release {
	return filter(r.File.Releases, func(other *helmfile.Release) bool { return other.Enabled && slices.Contains(r.Needs, other.ID()) })
}

// allNeedsOf returns all that a release needs, directly or through other releases of byID.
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

// indexFilesOf returns, by ID, every enabled release of the files that some releases are in. It has those
// that are not selected too: if a needs b and b needs c, then a comes after c even where b is left out.
func indexFilesOf(releases []*helmfile.Release) map[string]*helmfile.Release {
	byID := map[string]*helmfile.Release{}
	var last *helmfile.File
	for _, r := range releases {
		if r.File == last {
			continue
		}
		last = r.File
		for _, sibling := range r.File.Releases {
			if sibling.Enabled {
				byID[sibling.ID()] = sibling
			}
		}
	}
	return byID
}

// checkNeeds refuses a release that is defined twice, and needs that lead nowhere, into a later file, or in a cycle.
// It judges only active releases, because one file may be included several times, each with other selectors.
func checkNeeds(files []*helmfile.File) error {
	defined := map[string]bool{}
	first := map[string]*helmfile.Release{}
	for _, file := range files {
		for _, r := range file.Releases {
			defined[r.ID()] = true
		}
		active := filter(file.Releases, isActive)
		for _, r := range active {
			id := r.Context() + r.ID() // The ID lacks a context that comes from the environment.
			if earlier := first[id]; earlier != nil {
				return r.WrapError(fmt.Errorf("it is also defined at %s", earlier.At))
			}
			first[id] = r
		}
		for _, r := range active {
			if err := checkDefined(r.Needs, defined); err != nil {
				return r.WrapError(err)
			}
		}
	}
	return checkNoCycle(filter(releasesOf(files), isActive))
}

func checkDefined(needs []string, defined map[string]bool) error {
	for _, id := range needs {
		if !defined[id] {
			return fmt.Errorf("it needs %s, which neither this file nor an earlier one defines", strings.TrimLeft(id, "/"))
		}
	}
	return nil
}

func checkNoCycle(releases []*helmfile.Release) error {
	byID := indexFilesOf(releases)
	for _, r := range releases {
		needs := allNeedsOf(r, byID)
		if needs[byID[r.ID()]] {
			return r.WrapError(errors.New("its needs form a cycle"))
		}
	}
	return nil
}

// inOrder keeps the order of the files. Within a file it sorts the releases by their depth, as helmfile does.
func inOrder(releases []*helmfile.Release, d direction) []*helmfile.Release {
	depths := depthsOf(releases)
	fileRank := map[*helmfile.File]int{}
	for i, r := range releases {
		fileRank[r.File] = i
	}
	return slices.SortedStableFunc(slices.Values(releases), func(a, b *helmfile.Release) int {
		byDepth := cmp.Compare(depths[a], depths[b])
		if d == needsLast {
			byDepth = -byDepth
		}
		return cmp.Or(cmp.Compare(fileRank[a.File], fileRank[b.File]), byDepth)
	})
}

// depthsOf returns, for each release, the length of the longest chain of needs that starts with it within its file.
func depthsOf(releases []*helmfile.Release) map[*helmfile.Release]int {
	depths := map[*helmfile.Release]int{}
	var depthOf func(r *helmfile.Release) int
	depthOf = func(r *helmfile.Release) int {
		if depths[r] > 0 {
			return depths[r]
		}
		depths[r] = 1 // This ends a cycle among releases that are not selected, which is no error.
		for _, needed := range needsInFile(r) {
			depths[r] = max(depths[r], 1+depthOf(needed))
		}
		return depths[r]
	}
	for _, r := range releases {
		depthOf(r)
	}
	return depths
}
