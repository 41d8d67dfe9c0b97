package effect

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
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
	// gate is the switch that hides it, and moved the key that has its old effect now. Either may be nil.
	gate  *values.Entry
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
	budget  *budget
	secrets sharedSecrets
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
	c := &check{Question: q, given: given, budget: newBudget(q.Budget)}
	c.Input = forTrials(q.Input, c.secrets.forNew(q.Input.Decrypter()))
	words, err := q.New.Vocabulary(ctx, c.Input)
	if err != nil {
		return nil, err
	}
	c.newKeys = newVocabulary(words, given)
	var oldErr error
	if q.Old != nil {
		c.oldDefaults, oldErr = c.readOldDefaults(ctx)
	}

	for _, e := range given {
		v := &value{Entry: e, oldDefault: c.oldDefaults.Get(e.Keys...), oldGap: oldErr}
		if e.Value.Is(document.Map) { // An empty map merges to nothing.
			continue
		}
		if document.Equal(e.Value, v.oldDefault) { // A value that only repeats the old default never did anything.
			if v.oldGap = q.Old.doubtOf(v, true); v.oldGap == nil {
				continue
			}
		}
		v.known = c.newKeys.knows(e.Keys)
		if q.Old != nil || v.mayBeUnused() {
			c.candidates = append(c.candidates, v)
		}
	}
	return c, nil
}

// oldInputs returns the values of this run and those that were deployed, for the old version.
// Its schema is skipped, since that may refuse the keys that the user has set for the new one.
func (c *check) oldInputs() []source.Input {
	inputs := []source.Input{c.Input, forTrials(c.Old.Input, nil)}
	for i := range inputs {
		inputs[i].SkipSchema, inputs[i].Decrypt = true, c.secrets.forOld
	}
	return inputs
}

func (c *check) readOldDefaults(ctx context.Context) (*document.Node, error) {
	if c.Old.Source == nil {
		return nil, c.Old.Err
	}
	for _, in := range c.oldInputs() { // It may lack the profile or the environment of this run.
		if words, err := c.Old.Source.Vocabulary(ctx, in); err == nil {
			return words.Defaults, nil
		}
	}
	return nil, errOldFails
}

// doubtOf returns the first doubt about a value's old effect, or about its old default. It is nil if there is none.
func (o *Old) doubtOf(v *value, ofDefault bool) error {
	for _, doubt := range o.Doubts {
		if doubt.OfDefaults == ofDefault && doubt.covers(v) {
			return doubt.Why
		}
	}
	return nil
}

func (c *check) run(ctx context.Context) {
	if len(c.candidates) == 0 {
		return
	}
	var err error
	if c.newVersion, err = openVersion(ctx, c.New, c.budget, c.Input); err != nil {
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
	c.findGates(ctx, c.where((*value).needsExplanation))
	c.findMoves(ctx, c.where((*value).needsExplanation))
}

// wouldBeReported reports whether the value is a finding or a gap, unless a further trial shows that it is read.
func (v *value) wouldBeReported() bool {
	mayBeDead := v.hadEffect() || v.oldGap != nil
	isSuspect := mayBeDead || v.mayBeUnused()
	return isSuspect && v.isIdle()
}

// needsExplanation reports whether the value is dead, and there is an old effect to look for.
func (v *value) needsExplanation() bool {
	isDead := v.isIdle() && len(v.oldEffect) > 0
	return isDead && v.gate == nil
}

func (c *check) where(wanted func(*value) bool) []*value {
	return slices.DeleteFunc(slices.Clone(c.candidates), func(v *value) bool { return !wanted(v) })
}
