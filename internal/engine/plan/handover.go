package plan

import (
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
)

// An object moves from one release of a stack to another in place. The receiver applies it, which changes its
// ownership marks. The giver only leaves it alone, and keeps it on record until the receiver has been deployed.
// So the two can run in any order, and a receiver that is undone gives the object back to a release that knows it.

// Handover is a release's part in the moves of one run.
type Handover struct {
	Leaving  map[object.ID]Departure
	Arriving map[object.ID]Arrival
	// Undecided says that a release which could not be rendered yet may want more of the objects that this one drops.
	Undecided bool
}

// Departure is an object that the package dropped, and that another release renders.
type Departure struct {
	To string
	// Stays says that this run does not deploy that release.
	Stays bool
}

// Arrival is an object of the package that another release has dropped.
type Arrival struct {
	// From is that release's deployed revision. State and Accepted are what it has of the object.
	From            *release.Record
	State, Accepted object.Object
	// Running is the object as it was before the run.
	Running object.Object
	// KeptFor are the PVCs that a Secret must outlive.
	KeptFor []object.Ref
	// SecretsBehind are the Secrets which that release has dropped, and which move nowhere.
	SecretsBehind []object.Object
}

func (d Departure) reason() string {
	if d.Stays {
		return "it stays until the release " + d.To + " is applied, and then moves there"
	}
	return "it moves to the release " + d.To
}

// SameRelease compares two owners but for their tool, which changes with an adoption.
func SameRelease(a, b object.Owner) bool { return a.Namespace == b.Namespace && a.Name == b.Name }

// arrival returns the move of a running object to this release, unless a third party has taken the object since.
func (s Situation) arrival(v drift.Views) (Arrival, bool) {
	arrival, moves := s.Handover.Arriving[v.Package.ID()]
	if !moves || v.TakenOver() {
		return Arrival{}, false
	}
	owner, marked := v.Owner()
	if !marked || owner == s.Owner { // A run that was killed may have marked it already.
		return arrival, true
	}
	return arrival, SameRelease(owner, arrival.From.Release.Marks())
}

// receive makes the step an update from the giver's manifest, so that it removes and shows what an upgrade would.
func (s *Step) receive(arrival Arrival) {
	s.Action, s.Adopts = Update, true
	s.From = arrival.From.Release.Name
	s.State, s.Accepted = arrival.State, arrival.Accepted
	s.entry.KeptFor = arrival.KeptFor
}

// stayingWorkload returns a workload that waits for a later run to move it. Until then it may need all that the package dropped.
func (s Situation) stayingWorkload() (workload object.Ref, found bool) {
	for _, entry := range s.Inventory {
		if s.Handover.Leaving[entry.ID()].Stays && s.Views[entry.ID()].Running.PodSpec() != nil {
			return entry.Ref, true
		}
	}
	return object.Ref{}, false
}

// AwaitsReceivers reports whether other releases of this run have yet to take objects over. The release prunes only after that.
func (h Handover) AwaitsReceivers() bool {
	for _, departure := range h.Leaving {
		if !departure.Stays {
			return true
		}
	}
	return h.Undecided
}

// PostponingDeletions returns the plan with each object that it would delete kept in the inventory.
func (p Plan) PostponingDeletions() Plan {
	return p.mapSteps(func(s *Step) *Step {
		if s.Action == Delete {
			return s.withAction(Keep, "it is deleted once the other releases have what moves to them")
		}
		return s
	})
}

// TiedTo returns the PVCs that the step's Secret must outlive.
func (s *Step) TiedTo() []object.Ref { return s.entry.KeptFor }

// MoveReason says where the step's object comes from.
func (s *Step) MoveReason() string {
	if s.Action == Replace {
		return "it cannot move here from the release " + s.From + " in place, so --force-replace deletes it and creates it anew"
	}
	return "it moves here from the release " + s.From
}
