package effect

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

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
		markers[v] = firstMarker + i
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

// findChanges gives other content to each value whose marker was not seen. A switch whose key
// is known most likely works, so it is tried alone. The others most likely do nothing.
func (c *check) findChanges(ctx context.Context) {
	groups := [][]*value{nil}
	for _, v := range c.where((*value).isIdle) {
		if v.known && !v.takesMarker() {
			groups = append(groups, []*value{v})
		} else {
			groups[0] = append(groups[0], v)
		}
	}
	each(groups, func(group []*value) { c.findReads(ctx, group, changed) })
}

// findReads notes the values for which a variant makes a difference in the new version.
func (c *check) findReads(ctx context.Context, group []*value, other variant) {
	group = slices.DeleteFunc(group, func(v *value) bool { return document.Equal(other(v), v.Value) })
	inGroups(group, func(group []*value) bool {
		changed, err := c.newVersion.effect(ctx, editsOf(group, other))
		matters := len(changed) > 0 || errors.Is(err, errRejected)
		switch {
		case matters && len(group) == 1:
			group[0].read = true
		case err != nil && !matters:
			for _, v := range group {
				v.newGap = err
			}
		}
		return matters
	})
}

// findOldEffects notes what each value did in the old version: the difference that it made to the default.
func (c *check) findOldEffects(ctx context.Context, group []*value) {
	if len(group) == 0 {
		return
	}
	// The old schema may refuse the keys that the user has set for the new version.
	current, deployed := c.Input, forTrials(c.Old.Input)
	current.SkipSchema, deployed.SkipSchema = true, true
	old, err := openVersion(ctx, c.Old.Source, c.budget, current, deployed)
	for _, v := range group {
		v.oldGap = c.Old.gapFor(v, err)
	}
	if err != nil {
		return
	}
	c.inBoth = namesInBoth(old.base, c.newVersion.base)
	inGroups(group, func(group []*value) bool {
		changed, err := old.effect(ctx, editsOf(group, removed))
		rejected := errors.Is(err, errRejected)
		matters := len(changed) > 0 || rejected
		switch {
		case matters && len(group) == 1:
			group[0].oldEffect, group[0].oldRequired = changed.reversed(), rejected
		case err != nil && !matters:
			for _, v := range group {
				v.oldGap = err
			}
		}
		return matters
	})
}

// gapFor says why a value may have had an effect that no trial of the old version shows, or returns nil.
func (o *Old) gapFor(v *value, renderErr error) error {
	subchart := v.Keys[0]
	reachesSubchart := slices.Contains(o.Missing, subchart) || isShared(subchart)
	needsSubcharts := reachesSubchart || renderErr != nil
	switch {
	case len(o.Missing) > 0 && needsSubcharts:
		return fmt.Errorf("the record lacks the old version's subcharts (%s)", strings.Join(o.Missing, ", "))
	case renderErr != nil:
		return errOldFails
	}
	return nil
}

// isShared reports whether a top-level key holds values for every subchart or layer.
func isShared(key string) bool { return key == "global" || key == "tags" }
