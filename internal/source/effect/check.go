package effect

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values"
)

// value is one of the user's values, with what has been found out about it. Only one trial at a time is about a value.
type value struct {
	values.Entry
	// known says that the new version knows its key.
	known bool
	// oldDefault is nil if the old version has none.
	oldDefault *document.Node

	// read says that it has an effect in the new version.
	read bool
	// oldEffect is what it did in the old version. It is empty if that was nothing, or if oldRequired is set.
	oldEffect change
	// oldRequired says that the old version does not render without it.
	oldRequired bool
	// newGap and oldGap say why its effect in that version is not known.
	newGap, oldGap error
	// moved is the key that has its old effect now, if one was found.
	moved *move
}

func (v *value) hadEffect() bool { return v.oldRequired || len(v.oldEffect) > 0 }

// isIdle reports whether every trial so far has shown no effect in the new version.
func (v *value) isIdle() bool { return !v.read && v.newGap == nil }

// mayBeUnused leaves out a null, which is how people make sure that a key is absent.
func (v *value) mayBeUnused() bool { return !v.known && !v.Value.Is(document.Null) }

// check is one call of Check.
type check struct {
	Question
	budget *budget
	// given are all the user's values, and candidates those of them that could be dead or unused.
	given      []values.Entry
	candidates []*value
	// newKeys is what the new version knows, and oldDefaults is nil without an old version.
	newKeys     *vocabulary
	oldDefaults *document.Node
	newVersion  *version
	// inBoth has the kinds and names of the objects that both versions render.
	inBoth map[kindAndName]bool
}

func newCheck(ctx context.Context, q Question, given []values.Entry) (*check, error) {
	q.Input = forTrials(q.Input)
	c := &check{Question: q, given: given, budget: newBudget(q.Budget)}
	var oldErr error
	err := parallel.All(
		func() error {
			words, err := q.New.Vocabulary(ctx, q.Input)
			c.newKeys = newVocabulary(words, given)
			return err
		},
		func() error {
			c.oldDefaults, oldErr = q.Old.defaults(ctx, q.Input)
			return nil
		})
	if err != nil {
		return nil, err
	}
	for _, s := range given {
		v := &value{Entry: s, oldDefault: c.oldDefaults.Get(s.Keys...), oldGap: oldErr}
		// An empty map merges to nothing, and a value that only repeats the old default never did anything.
		if s.Value.Is(document.Map) || document.Equal(s.Value, v.oldDefault) {
			continue
		}
		v.known = c.newKeys.knows(s.Keys)
		if q.Old != nil || v.mayBeUnused() {
			c.candidates = append(c.candidates, v)
		}
	}
	return c, nil
}

// defaults returns nil if there is no old version, and an error if there is one that cannot be had.
func (o *Old) defaults(ctx context.Context, in source.Input) (*document.Node, error) {
	switch {
	case o == nil:
		return nil, nil
	case o.Source == nil:
		return nil, o.Err
	}
	words, err := o.Source.Vocabulary(ctx, in)
	if err != nil { // It may lack the profile or the environment of this run.
		words, err = o.Source.Vocabulary(ctx, forTrials(o.Input))
	}
	if err != nil {
		return nil, errOldFails
	}
	return words.Defaults, nil
}

func (c *check) run(ctx context.Context) {
	if len(c.candidates) == 0 {
		return
	}
	withoutSchema := c.Input
	withoutSchema.SkipSchema = true // A stand-in for an encrypted value need not meet the schema.
	var err error
	if c.newVersion, err = openVersion(ctx, c.New, c.budget, c.Input, withoutSchema); err != nil {
		for _, v := range c.candidates {
			v.newGap = errNewFails
		}
		return
	}

	c.findMarkers(ctx, c.where((*value).isIdle))
	c.findChanges(ctx)
	if c.Old != nil {
		c.findOldEffects(ctx, c.where(func(v *value) bool { return v.isIdle() && v.oldGap == nil }))
	}
	for _, other := range []variant{removed, emptied, asOldDefault} {
		c.findReads(ctx, c.where((*value).wouldBeReported), other)
	}
	c.findMoves(ctx, c.where(func(v *value) bool { return v.isIdle() && len(v.oldEffect) > 0 }))
}

// wouldBeReported reports whether the value is a finding or a gap, unless a further trial shows that it is read.
func (v *value) wouldBeReported() bool {
	mayBeDead := v.hadEffect() || v.oldGap != nil
	isSuspect := mayBeDead || v.mayBeUnused()
	return isSuspect && v.isIdle()
}

func (c *check) where(wanted func(*value) bool) []*value {
	return slices.DeleteFunc(slices.Clone(c.candidates), func(v *value) bool { return !wanted(v) })
}
