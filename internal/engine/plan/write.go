package plan

import (
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
)

// planWrites returns a step for each object that should exist.
func (s Situation) planWrites() (Plan, error) {
	var steps Plan
	var errs []error
	for i, o := range slices.Concat(s.CRDs, s.Objects) {
		step := &Step{Ref: o.Ref(), Views: s.Views[o.ID()], Shared: i < len(s.CRDs)}
		step.Package = o
		if err := s.decideWrite(step); err != nil {
			errs = append(errs, &document.Error{At: o.Position(), Err: err})
			continue
		}
		steps = append(steps, step)
	}
	return steps, errors.Join(errs...)
}

// decideWrite sets the step's action, or says why the object cannot be applied.
func (s Situation) decideWrite(step *Step) error {
	switch {
	case step.Unreadable != nil:
		return fmt.Errorf("%s cannot be read: %w", step.Ref, step.Unreadable)
	case step.Expired() && s.sameRevision:
		// The Job finished and Kubernetes cleaned it up. Only a new revision runs it again.
		step.Action = None
	case !step.Running.Exists():
		step.Action, step.Reason = s.decideCreation(step.Views)
	case step.Expired():
		// The finished Job is still being deleted, and Replace waits until it is gone.
		step.Action = Replace
	case step.Running.Terminating():
		return fmt.Errorf("%s %s; run this again once it is gone", step.Ref, step.Running.Deletion())
	case step.Shared:
		step.Action, step.Reason = s.decideSharedCRD(step.Views)
	default:
		return s.decideUpdate(step)
	}
	return nil
}

// decideCreation creates a missing object, unless the user has accepted its absence and the package has not changed it.
func (s Situation) decideCreation(v drift.Views) (Action, string) {
	if !v.State.Exists() {
		return Create, ""
	}
	e := drift.Examine(v, s.Drift)
	if document.Equal(v.Package.Node, v.State.Node) && e.LeavesMissing() {
		return None, ""
	}
	if entry := e.AcceptsAbsence(); entry != nil {
		return Create, "the package changes it, which overrides " + entry.String()
	}
	return Create, ""
}

// decideUpdate is for an object that exists. It refuses one that is not the release's, unless the user asked to take it over.
func (s Situation) decideUpdate(step *Step) error {
	if arrival, moves := s.arrival(step.Views); moves {
		step.receive(arrival)
		return nil
	}
	if owner, foreign := s.foreignOwner(step.Views); foreign {
		if !s.TakeOwnership {
			return &ForeignError{step.Ref, owner}
		}
		step.Adopts = true
		step.Action = Update
		return nil
	}
	step.Action = None
	if s.Rewrite || s.differs(step.Views) {
		step.Action = Update
	}
	return nil
}

// foreignOwner reports whether a running object is not the release's. The owner is zero if the object names none.
func (s Situation) foreignOwner(v drift.Views) (owner object.Owner, foreign bool) {
	if s.Owner.Tool.Recordless { // Such a tool has a state only if it applied the object last. Any marks are of a release before it.
		return s.Owner, false
	}
	owner, marked := v.Owner()
	if v.TakenOver() {
		owner, marked = v.SyncedBy, true
	}
	// A hand edit can strip the ownership marks. An unmarked object of the deployed revision is still the release's.
	if !marked && v.State.Exists() {
		return owner, false
	}
	return owner, owner != s.Owner
}

// differs reports whether the package has changed the object, or the running object has drifted.
func (s Situation) differs(v drift.Views) bool {
	if !document.Equal(v.Package.Node, v.State.Node) {
		return true
	}
	e := drift.Examine(v, s.Drift)
	if len(e.Drift()) > 0 {
		return true
	}
	return s.Drift.Strict && len(e.AddedByHand()) > 0
}

// ForeignError is an object that exists and is not the release's.
type ForeignError struct {
	Ref object.Ref
	// Owner is zero if the object names none.
	Owner object.Owner
}

func (e *ForeignError) Error() string {
	if e.Owner.Tool.Recordless {
		return fmt.Sprintf("%s already exists, and %s applies it", e.Ref, drift.Applier(e.Owner))
	}
	if e.Owner.Name == "" {
		return fmt.Sprintf("%s already exists, and belongs to no release", e.Ref)
	}
	return fmt.Sprintf("%s already exists, and belongs to %s", e.Ref, e.Owner)
}
