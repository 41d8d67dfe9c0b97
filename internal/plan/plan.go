// Package plan decides what to do to each object of a release. It makes no
// requests, so a plan can be printed, checked and tested before anything is written.
package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/release"
)

// Action is what happens to one object.
type Action string

// The actions, as reports spell them.
const (
	Create  Action = "create"
	Update  Action = "update"
	Replace Action = "replace"
	// None is for an object that is as it should be.
	None   Action = "none"
	Delete Action = "delete"
	// Keep is for an object that has left the package, and stays in the cluster and on record.
	Keep Action = "keep"
	// Disown is for an object that has left the package, and is not the release's to delete.
	Disown Action = "disown"
)

// Step is the fate of one object. Its Package view is the manifest to apply.
type Step struct {
	Action Action
	Ref    object.Ref
	drift.Views
	// Shared marks a CRD from crds/, which belongs to no release.
	Shared bool
	// Adopts marks an object that is taken over from another owner, or from none.
	Adopts bool
	// Vetted says that a dry run of the write succeeded, which proves the permission for it too.
	Vetted bool
	// Reason says why an object is kept or disowned.
	Reason string
	// held is the record of an object that has left the package.
	held release.Holding
}

// Writes reports whether the step applies a manifest.
func (s *Step) Writes() bool { return s.Action == Create || s.Action == Update || s.Action == Replace }

// Replaceable reports whether hull would ever delete the object to create it anew.
func (s *Step) Replaceable() bool {
	return !s.Ref.ID().HoldsData() && !s.Running.Kept() && !s.Package.Kept()
}

// Situation is all that a plan follows from.
type Situation struct {
	Owner object.Owner
	// Objects and CRDs are what should be there.
	Objects, CRDs []object.Object
	// Holdings are what may be the release's.
	Holdings []release.Holding
	// Views has each of those as it is on record and as it is running.
	Views map[object.ID]drift.Views

	// Rewrite applies every object. After a run that broke off, a field that it
	// added is in no manifest, so no comparison would find it.
	Rewrite bool
	// TakeOwnership takes over objects that are not the release's.
	TakeOwnership bool
	// DeleteData deletes CRDs, Namespaces and PVCs like anything else.
	DeleteData bool
	Drift      drift.Options
}

// Plan is the steps for what should be there, in the package's order, and then those for what should not.
type Plan []*Step

// Make decides. The error joins one for each object that cannot be applied,
// and the plan then covers the others.
func Make(s Situation) (Plan, error) {
	var steps Plan
	var refusals []error
	wanted := map[object.ID]bool{}
	for i, o := range slices.Concat(s.CRDs, s.Objects) {
		wanted[o.ID()] = true
		step := &Step{Ref: o.Ref(), Views: s.Views[o.ID()], Shared: i < len(s.CRDs)}
		step.Package = o
		if err := s.decideWrite(step); err != nil {
			refusals = append(refusals, &document.Error{At: o.Position(), Err: err})
		} else {
			steps = append(steps, step)
		}
	}
	for _, holding := range s.Holdings {
		step := &Step{Ref: holding.Ref, Views: s.Views[holding.ID()], held: holding}
		if !wanted[holding.ID()] && (step.Running.Exists() || step.Unreadable != nil) {
			step.Action, step.Reason = s.decideRemoval(step.Views, holding)
			steps = append(steps, step)
		}
	}
	return steps, errors.Join(refusals...)
}

// ForeignError is an object that exists and is not the release's.
type ForeignError struct {
	Ref object.Ref
	// Owner is zero if the object names none.
	Owner object.Owner
}

func (e *ForeignError) Error() string {
	if e.Owner.Name == "" {
		return fmt.Sprintf("%s already exists, and belongs to no release", e.Ref)
	}
	return fmt.Sprintf("%s already exists, and belongs to %s", e.Ref, e.Owner)
}

func (s Situation) decideWrite(step *Step) error {
	switch {
	case step.Unreadable != nil:
		return fmt.Errorf("%s cannot be read: %w", step.Ref, step.Unreadable)
	case !step.Running.Exists():
		step.Action = Create
		return nil
	case step.Running.Terminating():
		return fmt.Errorf("%s %s; run this again once it is gone", step.Ref, step.Running.Deletion())
	}

	// An edit can strip the marks. What the deployed revision has is still its own.
	owner, marked := step.Running.Owner()
	if !step.Shared && owner != s.Owner && (marked || !step.State.Exists()) {
		if !s.TakeOwnership {
			return &ForeignError{step.Ref, owner}
		}
		step.Adopts = true
	}

	// A shared CRD may have been applied for another release, or by hand.
	views := step.Views
	if step.Shared && !views.State.Exists() {
		views.State = views.Package
	}
	step.Action = None
	if step.Adopts || s.Rewrite && !step.Shared || differs(drift.Examine(views, s.Drift), s.Drift.Strict) {
		step.Action = Update
	}
	return nil
}

func differs(e *drift.Examination, strict bool) bool {
	return !document.Equal(e.Package.Node, e.State.Node) || len(e.Drift()) > 0 || strict && len(e.AddedByHand()) > 0
}

// decideRemoval has one line for each reason not to delete.
func (s Situation) decideRemoval(v drift.Views, holding release.Holding) (Action, string) {
	owner, marked := v.Running.Owner()
	switch {
	case v.Unreadable != nil:
		return Keep, "it cannot be read: " + v.Unreadable.Error()
	case marked && owner != s.Owner:
		return Disown, "it now belongs to " + owner.String()
	case !marked && v.Running.UID() != v.Accepted.UID():
		return Disown, "someone else created it"
	case holding.Borrowed:
		return Disown, "it was there before the release"
	case v.Running.Kept() || v.State.Kept():
		return Keep, "its resource policy is keep"
	case holding.ID().HoldsData() && !s.DeleteData:
		return Keep, "it may hold data, and --delete-data was not given"
	}
	return Delete, ""
}

// Only returns the steps with one of the actions.
func (p Plan) Only(actions ...Action) Plan {
	return p.Where(func(s *Step) bool { return slices.Contains(actions, s.Action) })
}

// Where returns the steps that keep accepts.
func (p Plan) Where(keep func(*Step) bool) Plan {
	return slices.DeleteFunc(slices.Clone(p), func(s *Step) bool { return !keep(s) })
}

// Idle reports whether carrying the plan out would change nothing in the cluster.
func (p Plan) Idle() bool { return len(p.Only(Create, Update, Replace, Delete)) == 0 }

// HoldingsDuring returns what may be the release's while the plan is carried
// out, given what it held before.
func (p Plan) HoldingsDuring(before []release.Holding) []release.Holding {
	held := map[object.ID]release.Holding{}
	for _, holding := range before {
		held[holding.ID()] = holding
	}
	var holdings []release.Holding
	for _, step := range p.Where(func(s *Step) bool { return !s.Shared }) {
		earlier, known := held[step.Ref.ID()]
		borrowed := step.held.Borrowed || step.Running.Exists() && (step.Adopts || !known || earlier.Borrowed)
		holdings = append(holdings, release.Holding{Ref: step.Ref, Borrowed: borrowed})
	}
	return holdings
}

// HoldingsAfter returns what is the release's once the plan has been carried out.
func (p Plan) HoldingsAfter() []release.Holding {
	var holdings []release.Holding
	for _, step := range p.Where(func(s *Step) bool { return !s.Shared && s.Action != Delete && s.Action != Disown }) {
		holdings = append(holdings, release.Holding{Ref: step.Ref, Hook: step.held.Hook, Borrowed: step.held.Borrowed})
	}
	return holdings
}

// Stages groups the steps so that what an object needs comes before it. Steps
// of one stage can run at once, and deleting goes in the reverse order.
func (p Plan) Stages() []Plan {
	sorted := slices.SortedStableFunc(slices.Values(p), func(a, b *Step) int { return cmp.Compare(StageOf(a.Ref), StageOf(b.Ref)) })
	var stages []Plan
	for i, step := range sorted {
		if i == 0 || StageOf(step.Ref) != StageOf(sorted[i-1].Ref) {
			stages = append(stages, nil)
		}
		stages[len(stages)-1] = append(stages[len(stages)-1], step)
	}
	return stages
}
