package stack

import (
	"errors"
	"slices"

	"hull.dev/hull/internal/stack/helmfile"
)

// Needs says which releases a selector takes along with those that it selects.
type Needs int

// The choices. They follow needs only within one file.
const (
	SkipNeeds Needs = iota
	DirectNeeds
	AllNeeds
)

// Chosen returns the releases that the run is for, in the order of their files. It fails if their needs make no sense.
func (s *Runner) Chosen() ([]*helmfile.Release, error) {
	var chosen []*helmfile.Release
	for _, file := range s.Files {
		chosen = append(chosen, chosenIn(file, s.Needs)...)
	}
	needsMatch := !s.AllowNoMatch && slices.ContainsFunc(s.Files, func(f *helmfile.File) bool { return f.Selective })
	if len(chosen) == 0 && needsMatch {
		return nil, errors.New("no release meets the selector")
	}
	return chosen, checkNeeds(s.Files)
}

// chosenIn returns a file's active releases and as much of their needs as is asked for, in the file's order.
func chosenIn(file *helmfile.File, needs Needs) []*helmfile.Release {
	chosen := map[*helmfile.Release]bool{}
	var addNeedsOf func(r *helmfile.Release)
	addNeedsOf = func(r *helmfile.Release) {
		for _, needed := range needsInFile(r) {
			isNew := !chosen[needed]
			chosen[needed] = true
			if isNew && needs == AllNeeds {
				addNeedsOf(needed)
			}
		}
	}
	for _, r := range filter(file.Releases, isActive) {
		chosen[r] = true
		if needs != SkipNeeds {
			addNeedsOf(r)
		}
	}
	return filter(file.Releases, func(r *helmfile.Release) bool { return chosen[r] })
}

// isActive reports whether a release's condition holds, and the selectors take it.
func isActive(r *helmfile.Release) bool { return r.Enabled && r.Selected }

func releasesOf(files []*helmfile.File) (all []*helmfile.Release) {
	for _, file := range files {
		all = append(all, file.Releases...)
	}
	return all
}

func inFile(releases []*helmfile.Release, file *helmfile.File) []*helmfile.Release {
	return filter(releases, func(r *helmfile.Release) bool { return r.File == file })
}

// filter returns a new list of the releases to keep.
func filter(releases []*helmfile.Release, keep func(*helmfile.Release) bool) []*helmfile.Release {
	return slices.DeleteFunc(slices.Clone(releases), func(r *helmfile.Release) bool { return !keep(r) })
}
