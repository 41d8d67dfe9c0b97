package effect

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strconv"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values"
)

// inGroups calls try with the whole group, and then with the parts of each group for which it asks to look closer.
// Values come in the order of their keys, so a part tends to be a subtree.
func inGroups[T any](group []T, try func(group []T) (lookCloser bool)) {
	const parts = 3
	if len(group) == 0 {
		return
	}
	lookCloser := try(group)
	if !lookCloser || len(group) == 1 {
		return
	}
	each(slices.Collect(slices.Chunk(group, (len(group)+parts-1)/parts)), func(part []T) { inGroups(part, try) })
}

// each runs a few calls at a time, since each holds a render in memory.
func each[T any](items []T, do func(T)) {
	_ = parallel.Some(runtime.GOMAXPROCS(0)+1, items, func(_ int, item T) error {
		do(item)
		return nil
	})
}

func editsOf(group []*value, other variant) []values.Entry {
	edits := make([]values.Entry, len(group))
	for i, v := range group {
		edits[i] = values.Entry{Keys: v.Keys, Value: other(v)}
	}
	return edits
}

func (v *value) takesMarker() bool { return !document.Equal(marked(v.Value, firstMarker), v.Value) }

// findMarkers notes the values whose content reaches the output of the new version. It says nothing of the others.
func (c *check) findMarkers(ctx context.Context, group []*value) {
	group = slices.DeleteFunc(group, func(v *value) bool { return !v.takesMarker() })
	markers := map[*value]int{}
	for i, v := range group {
		markers[v] = firstMarker + i*markerStep
	}
	lenient := c.newVersion.withoutSchema()
	inGroups(group, func(group []*value) bool {
		changed, err := lenient.try(ctx, editsOf(group, func(v *value) *document.Node { return marked(v.Value, markers[v]) }))
		rejected := errors.Is(err, errRejected)
		changed = changed.withoutWholeDigests()
		for _, v := range group {
			v.read = changed.shows(strconv.Itoa(markers[v]))
		}
		if rejected && len(group) == 1 {
			group[0].read = true
		}
		return rejected
	})
}

// findChanges gives other content to each value whose marker was not seen. A switch or a number
// whose key is known most likely works, so it is tried alone. The others most likely do nothing.
func (c *check) findChanges(ctx context.Context) {
	groups := [][]*value{nil}
	for _, v := range c.where((*value).isIdle) {
		wouldShow := v.takesMarker() && !v.Value.Is(document.Number)
		if v.known && !wouldShow {
			groups = append(groups, []*value{v})
		} else {
			groups[0] = append(groups[0], v)
		}
	}
	each(groups, func(group []*value) { c.findReads(ctx, group, changed) })
}

// findReads notes the values for which a variant makes a difference in the new version.
func (c *check) findReads(ctx context.Context, group []*value, other variant) {
	findMattering(ctx, c.newVersion, group, other, func(v *value, _ change, err error) {
		if err == nil || errors.Is(err, errRejected) {
			v.read = true
		} else {
			v.newGap = err
		}
	})
}

// findMattering calls note for each value whose variant, tried alone, makes a difference or is rejected.
// It also calls it, with the reason, for each that could not be tried.
func findMattering(ctx context.Context, in *version, group []*value, other variant, note func(*value, change, error)) {
	group = slices.DeleteFunc(slices.Clone(group), func(v *value) bool { return document.Equal(other(v), v.Value) })
	inGroups(group, func(group []*value) bool {
		difference, err := in.effect(ctx, editsOf(group, other))
		matters := len(difference) > 0 || errors.Is(err, errRejected)
		if matters && len(group) > 1 {
			return true
		}
		if matters || err != nil {
			for _, v := range group {
				note(v, difference, err)
			}
		}
		return false
	})
}
