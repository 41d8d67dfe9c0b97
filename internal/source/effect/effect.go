// Package effect finds the user's values that do nothing: those that an upgrade leaves behind, and those that are misspelt.
//
// Only rendering tells. A template may mention a key that a new default hides, and a free-form map is in no
// values.yaml. So the package changes a value, renders again, and looks at what differs. Such a render is a trial.
//
// Most values work, so the cheap steps come first, and each clears what it can:
//
//  1. Every text and number gets a marker of its own, all in one trial. A marker in the output shows that its value is read.
//  2. The others are changed: a switch alone, and the rest as a group, which is split only if it has an effect.
//  3. What has changed nothing so far is taken away from the old version, to see whether it did anything there.
//  4. Before a value is reported, it is also removed, emptied, and set to its old default, since a template may tell only those apart.
//  5. For a dead value, further trials look for the switch that hides it, or else for the key that has its effect now.
//
// A value that the schema or a template rejects counts as read. The trials have a budget, and what it leaves is named.
package effect

import (
	"context"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// Question asks which of the values in Input do nothing in New.
type Question struct {
	New   source.Tunable
	Input source.Input
	// Old is nil if there is no other version to compare with.
	Old *Old
	// StandIns says that Input has stand-ins in place of any secrets.
	StandIns bool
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
	// Doubts are the values of which Source may not show the old effect, as when it lacks its subcharts.
	Doubts []Doubt
}

// Doubt is a reason why some values may have had an effect that no trial shows.
type Doubt struct {
	// Keys cover the values below them too. Nil covers all values.
	Keys []string
	// OfDefaults says that the old defaults at these keys may not be the chart's own.
	OfDefaults bool
	Why        error
}

func (d Doubt) covers(v *value) bool {
	isAbove := func(key string) bool { return strings.HasPrefix(v.Key()+".", key+".") }
	return d.Keys == nil || slices.ContainsFunc(d.Keys, isAbove)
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
	// Gate is a switch of the new version, with the content under which the value works again. It is nil if none was found.
	Gate *values.Entry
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
