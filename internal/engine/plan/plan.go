// Package plan decides what to do to each object of a release. It makes no
// requests, so a plan can be printed, checked and tested before anything is written.
//
// The caller reads the cluster and describes what it found as a [Situation].
// [Make] turns that into a [Plan], which has one [Step] for each object, and
// package apply carries the steps out. To read the decisions, start here:
//
//   - write.go: is an object of the package created, updated or left alone?
//   - removal.go: is an object that the package dropped deleted or kept?
//   - data.go and secrets.go: what else must stay, because a PVC stays?
//   - handover.go: how does an object move to another release?
//   - undo.go and restore.go: how is a failed upgrade taken back?
//
// A step is never edited once it is in a plan. When a run learns something on
// its way, such as an error from a dry run, it passes that to a method here and
// gets a new plan.
package plan

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
)

// Plan has the steps for the objects that should exist, in the package's order, and then the steps for those that should not.
type Plan []*Step

// Only returns the steps with one of the actions.
func (p Plan) Only(actions ...Action) Plan {
	return p.Where(func(s *Step) bool { return slices.Contains(actions, s.Action) })
}

// Where returns the steps that match.
func (p Plan) Where(matches func(*Step) bool) Plan {
	return slices.DeleteFunc(slices.Clone(p), func(s *Step) bool { return !matches(s) })
}

// has reports whether a step matches.
func (p Plan) has(matches func(*Step) bool) bool { return slices.ContainsFunc(p, matches) }

// Find returns the step for an object, or nil.
func (p Plan) Find(id object.ID) *Step {
	for _, step := range p {
		// Comparing the name first saves computing most of the IDs.
		if step.Ref.Name == id.Name && step.Ref.ID() == id {
			return step
		}
	}
	return nil
}

// deletes reports whether the plan deletes an object.
func (p Plan) deletes(id object.ID) bool {
	step := p.Find(id)
	return step != nil && step.Action == Delete
}

// Idle reports whether carrying the plan out would change nothing in the cluster.
func (p Plan) Idle() bool { return len(p.Only(Create, Update, Replace, Delete)) == 0 }

// Running returns the steps' objects as they were read, where they exist.
func (p Plan) Running() []object.Object {
	var objects []object.Object
	for _, step := range p {
		if step.Running.Exists() {
			objects = append(objects, step.Running)
		}
	}
	return objects
}

// Views returns the views of each step's object.
func (p Plan) Views() []drift.Views {
	views := make([]drift.Views, len(p))
	for i, step := range p {
		views[i] = step.Views
	}
	return views
}

// mapSteps returns a new plan that has the result of change in place of each step.
func (p Plan) mapSteps(change func(*Step) *Step) Plan {
	changed := make(Plan, len(p))
	for i, step := range p {
		changed[i] = change(step)
	}
	return changed
}

// Keeping returns the plan with the action Keep for each object that has a reason.
func (p Plan) Keeping(reasons map[object.ID]string) Plan {
	return p.mapSteps(func(s *Step) *Step {
		if reason, found := reasons[s.Ref.ID()]; found {
			return s.withAction(Keep, reason)
		}
		return s
	})
}

// WithWritesOf returns the plan with its steps for the release's own objects taken from a later plan.
// The steps for shared CRDs, and for the objects that the package dropped, stay as they are.
func (p Plan) WithWritesOf(later Plan) Plan {
	shared := p.Where(func(s *Step) bool { return s.Shared })
	dropped := p.Where(func(s *Step) bool { return !s.Package.Exists() })
	return slices.Concat(shared, later.Where((*Step).Own), dropped)
}

// WithDeletionsRechecked returns the plan with each of its deletions decided again by a later plan.
// The later plan can call a deletion off, but it cannot add one.
func (p Plan) WithDeletionsRechecked(later Plan) Plan {
	laterSteps := map[object.ID]*Step{}
	for _, step := range later {
		laterSteps[step.Ref.ID()] = step
	}
	return p.mapSteps(func(s *Step) *Step {
		if s.Action == Delete {
			return cmp.Or(laterSteps[s.Ref.ID()], s)
		}
		return s
	})
}
