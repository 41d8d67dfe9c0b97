// Package effect finds the user's values that do nothing: those that an upgrade leaves behind, and those that are misspelt.
//
// Only rendering tells. A template may mention a key that a new default hides, and a free-form map is in no
// values.yaml. So the package changes a value, renders again, and looks at what differs. Such a render is a trial.
//
// Most values work, so the cheap steps come first, and each clears what it can:
//
//  1. Every text and large number gets a marker of its own, all in one trial. A marker in the output shows that its value is read.
//  2. The others are changed: a switch alone, and the rest as a group, which is split only if it has an effect.
//  3. What has changed nothing so far is taken away from the old version, to see whether it did anything there.
//  4. Before a value is reported, it is also removed, emptied, and set to its old default, since a template may tell only those apart.
//
// A value that the schema or a template rejects counts as read. The trials have a budget, and what it leaves is named.
package effect

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/sys/parallel"
	"hull.dev/hull/internal/values"
)

// Question asks which of the values in Input do nothing in New.
type Question struct {
	New   source.Tunable
	Input source.Input
	// Old is nil if there is no other version to compare with.
	Old *Old
	// Budget is the most trials to make. Zero means MaxTrials.
	Budget int
}

// Old is the version that is replaced.
type Old struct {
	// Source is nil if that version cannot be had, and Err then says why.
	Source source.Tunable
	Err    error
	// Input is what it was deployed with. It is used only if the version does not render with the values of this run.
	Input source.Input
	// Missing are the keys of the subcharts that Source lacks.
	Missing []string
}

// Answer has the values that do nothing, each list in the order of the keys.
type Answer struct {
	// Dead had an effect in the old version.
	Dead []Finding
	// Unused had none, or have been given under their new key too.
	Unused []Finding
	// MaybeDead and MaybeUnused could not be decided.
	MaybeDead, MaybeUnused []Gap
	// Trials counts the renders.
	Trials int
}

// Finding is a value that has no effect.
type Finding struct {
	Key string
	// At is where the user has set it. A flag is named without its value.
	At document.Position
	// Suggestion is the key that has its old effect, or else the nearest known one. It may be empty.
	Suggestion string
	// Opposite says that the suggested switch has the effect with the opposite value.
	Opposite bool
	// Replaced says that the user sets the suggested key already.
	Replaced bool
	// Declared says that the new defaults still have the key, so that another value may be what hides it.
	Declared bool
}

// Gap is some values that were not checked.
type Gap struct {
	Keys []string
	Why  error
}

// Check answers a question. It renders nothing if no value could be dead or unused.
func Check(ctx context.Context, q Question) (Answer, error) {
	given, err := q.New.Grammar().Entries(q.Input.Overrides)
	if err != nil || len(given) == 0 {
		return Answer{}, err
	}
	c, err := newCheck(ctx, q, given)
	if err != nil {
		return Answer{}, err
	}
	c.run(ctx)
	return c.answer(), context.Cause(ctx)
}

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
	inBoth map[object.ID]bool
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

func (c *check) answer() Answer {
	a := Answer{Trials: c.budget.spent()}
	for _, v := range c.candidates {
		switch {
		case v.read:
		case v.newGap != nil:
			if c.Old != nil {
				a.MaybeDead = addToGap(a.MaybeDead, v, v.newGap)
			}
			if v.mayBeUnused() {
				a.MaybeUnused = addToGap(a.MaybeUnused, v, v.newGap)
			}
		case v.hadEffect():
			c.addLeftBehind(&a, v)
		default:
			if v.oldGap != nil {
				a.MaybeDead = addToGap(a.MaybeDead, v, v.oldGap)
			}
			if v.mayBeUnused() {
				found := v.finding()
				found.Suggestion = c.newKeys.nearest(v.Entry)
				a.Unused = append(a.Unused, found)
			}
		}
	}
	return a
}

func (v *value) finding() Finding {
	return Finding{Key: v.Key(), At: values.WithoutValue(v.Value.Position())}
}

// addLeftBehind adds a value that has lost its effect. If the user has set its successor too, nothing breaks.
func (c *check) addLeftBehind(a *Answer, v *value) {
	found := v.finding()
	found.Declared = c.newKeys.Defaults.Get(v.Keys...) != nil
	if v.moved != nil {
		found.Suggestion, found.Opposite, found.Replaced = v.moved.to.Key(), v.moved.opposite, v.moved.given
	}
	if found.Replaced {
		a.Unused = append(a.Unused, found)
	} else {
		a.Dead = append(a.Dead, found)
	}
}

func addToGap(gaps []Gap, v *value, why error) []Gap {
	i := slices.IndexFunc(gaps, func(g Gap) bool { return g.Why.Error() == why.Error() })
	if i < 0 {
		return append(gaps, Gap{Keys: []string{v.Key()}, Why: why})
	}
	gaps[i].Keys = append(gaps[i].Keys, v.Key())
	return gaps
}
