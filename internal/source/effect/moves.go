package effect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/values"
)

// move is the key that has a dead value's effect in the new version.
type move struct {
	// to has the content that gives the effect.
	to values.Entry
	// opposite says that this is the opposite of the user's switch, and given that the user sets the key already.
	opposite, given bool
}

// findMoves looks for the successor of each dead value. A switch that has moved hides the values
// under it until it is set again, so those are tried once more with the switches in their new places.
func (c *check) findMoves(ctx context.Context, dead []*value) {
	// The dead values are taken away, or whatever brings one back to life would pass for its successor.
	in := c.newVersion.withoutSchema().input
	edits := editsOf(dead, removed)
	for len(edits) > 0 && len(dead) > 0 {
		in.Edits = slices.Concat(in.Edits, edits)
		mended, err := openVersion(ctx, c.New, c.budget, in)
		if err != nil {
			return
		}
		each(dead, func(v *value) { v.moved = c.findMove(ctx, mended, v) })
		edits = nil
		for _, v := range dead {
			if v.moved != nil && v.Value.Is(document.Bool) {
				edits = append(edits, v.moved.to)
			}
		}
		dead = slices.DeleteFunc(dead, func(v *value) bool { return v.moved != nil })
	}
}

// findMove tries the likeliest keys alone, and then the others as a group.
func (c *check) findMove(ctx context.Context, in *version, v *value) *move {
	const alone, maxTrials = 3, 12
	candidates := c.successorsOf(v)
	first := min(alone, len(candidates))
	groups := append(slices.Collect(slices.Chunk(candidates[:first], 1)), candidates[first:])
	for trials := 0; trials < maxTrials && len(groups) > 0; trials++ {
		group := groups[0]
		groups = groups[1:]
		if len(group) == 0 {
			break
		}
		edits := make([]values.Entry, len(group))
		for i, keys := range group {
			edits[i] = values.Entry{Keys: keys, Value: c.contentToTry(v, keys)}
		}
		changed, err := in.try(ctx, edits)
		if len(group) == 1 {
			if found := c.confirm(v, edits[0], changed); found != nil {
				return found
			}
			continue
		}
		wanted, got := c.comparable(v, v.oldEffect, true), c.comparable(v, changed, true)
		hasEffect := got.includes(wanted) || got.reversed().includes(wanted)
		if hasEffect || errors.Is(err, errRejected) {
			groups = slices.Insert(groups, 0, group[:len(group)/2], group[len(group)/2:])
		}
	}
	return nil
}

// givenAt returns what the user sets at a key, or nil.
func (c *check) givenAt(keys []string) *document.Node {
	for _, s := range c.given {
		if slices.Equal(s.Keys, keys) {
			return s.Value
		}
	}
	return nil
}

func (c *check) currentAt(keys []string) *document.Node {
	return cmp.Or(c.givenAt(keys), c.newKeys.Defaults.Get(keys...))
}

// contentToTry is the user's content. If the key has that already, only other content can show what it does.
func (c *check) contentToTry(v *value, keys []string) *document.Node {
	current := c.currentAt(keys)
	switch {
	case v.Value.Is(document.Bool):
		return document.NewBool(!current.IsTrue())
	case document.Equal(current, v.Value):
		return changed(v)
	}
	return v.Value
}

// confirm returns a move if an edit has done what the dead value did, or has undone just that.
func (c *check) confirm(v *value, edit values.Entry, changed change) *move {
	const spread = 4 // A key that changes much more, such as the switch of a whole component, is another thing.
	// A key that was there before has a job of its own, and may do the same to another object.
	// So only for a new one does a renamed object count as the same.
	isNew := c.newKeys.Defaults.Get(edit.Keys...) != nil || c.givenAt(edit.Keys) == nil
	isNew = isNew && c.oldDefaults.Get(edit.Keys...) == nil
	wanted, got := c.comparable(v, v.oldEffect, isNew), c.comparable(v, changed, isNew)
	switch {
	case len(got) > spread*len(wanted):
		return nil
	case got.includes(wanted):
	case got.reversed().includes(wanted) && v.Value.Is(document.Bool):
		edit.Value = document.NewBool(!edit.Value.IsTrue())
	case got.reversed().includes(wanted):
		edit.Value = v.Value
	default:
		return nil
	}
	isOpposite := v.Value.Is(document.Bool) && !document.Equal(edit.Value, v.Value)
	return &move{to: edit, opposite: isOpposite, given: c.givenAt(edit.Keys) != nil}
}
