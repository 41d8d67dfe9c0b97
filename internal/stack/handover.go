package stack

import (
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack/helmfile"
)

// An object moves when one release of the stack drops it and another renders it. This file decides on the moves, and makes
// no request. handover_plan.go gathers what it decides from, and handover_write.go has the writes around the releases' own.
// engine/plan/handover.go says why the two releases may run in any order.

// party is a release that may give or receive objects.
type party struct {
	name string
	// release is nil for one that has left the files.
	release *helmfile.Release
	// chosen says that this run writes to the release, and step is set once it has been planned.
	chosen bool
	step   *step
	// survey is nil if the release is absent, or has not been looked at. It is also nil if that failed, and err then says why.
	survey *deploy.Survey
	err    error
	// gives and receives say on which sides of a move the release can be.
	gives, receives bool
}

// hasRun reports whether the release has had its turn.
func (p *party) hasRun() bool { return p.step != nil && p.step.ended }

// move is one object that changes hands.
type move struct {
	deploy.Dropped
	from, to *party
	// earlier says that an earlier run has deployed the receiver with the object, so that only the giver's record is behind.
	earlier bool
	// rival is another chosen release that renders the object too, or nil.
	rival *party
}

// isDone reports whether the receiver has the object for good.
func (m move) isDone() bool {
	succeeded := m.to.hasRun() && !m.to.step.failed
	return m.earlier || succeeded
}

// isAhead reports whether this run has yet to try the move.
func (m move) isAhead() bool {
	if m.isDone() || !m.to.chosen {
		return false
	}
	return !m.to.hasRun()
}

// findMoves returns a move for each object that one party drops and another renders.
func findMoves(parties []*party) (moves []move) {
	for _, from := range parties {
		if !from.gives || from.survey == nil {
			continue
		}
		for _, dropped := range from.survey.Drops {
			if m, found := moveOf(dropped, from, parties); found {
				moves = append(moves, m)
			}
		}
	}
	return moves
}

func moveOf(dropped deploy.Dropped, from *party, parties []*party) (m move, found bool) {
	var receivers []*party
	for _, p := range parties {
		if p != from && p.canReceive(dropped, from) {
			receivers = append(receivers, p)
		}
	}
	m = move{Dropped: dropped, from: from}
	// Once the marks name another release, the move can only be to that one.
	if !plan.SameRelease(dropped.Holder, from.survey.Owner) {
		i := slices.IndexFunc(receivers, func(p *party) bool { return plan.SameRelease(dropped.Holder, p.survey.Owner) })
		if i < 0 {
			return m, false
		}
		m.to = receivers[i]
		m.earlier = m.to.survey.Applies[dropped.ID()].Deployed
		return m, true
	}
	if len(receivers) == 0 {
		return m, false
	}
	m.to = receivers[0]
	for _, p := range receivers[1:] {
		if p.chosen && m.to.chosen {
			m.rival = p
		} else if p.chosen {
			m.to = p
		}
	}
	return m, true
}

func (p *party) canReceive(dropped deploy.Dropped, from *party) bool {
	if !p.receives || p.survey == nil {
		return false
	}
	applied, renders := p.survey.Applies[dropped.ID()]
	if !renders || p.survey.Server != from.survey.Server {
		return false
	}
	// A hook replaces what another hook has left, unless that may hold a password or data.
	isPrecious := dropped.ID().GroupKind == object.Secret || dropped.ID().HoldsData()
	betweenHooks := applied.Hook && dropped.Hook
	return isPrecious || !betweenHooks
}

// handoverOf returns a party's side of the moves.
func handoverOf(p *party, moves []move) plan.Handover {
	h := plan.Handover{Leaving: map[object.ID]plan.Departure{}, Arriving: map[object.ID]plan.Arrival{}}
	for _, m := range moves {
		if m.from == p {
			h.Leaving[m.ID()] = plan.Departure{To: m.to.name, Stays: !m.to.chosen && !m.earlier}
		}
		if m.to == p && !m.earlier {
			m.SecretsBehind = secretsBehind(m.from, moves)
			h.Arriving[m.ID()] = m.Arrival
		}
	}
	return h
}

// secretsBehind returns the Secrets that a party drops, and that move nowhere.
func secretsBehind(p *party, moves []move) (secrets []object.Object) {
	for _, dropped := range p.survey.Drops {
		moving := func(m move) bool { return m.from == p && m.Ref == dropped.Ref }
		secret := dropped.State
		if dropped.Hook { // It has no state.
			secret = dropped.Running
		}
		if object.Secret.Is(secret) && !slices.ContainsFunc(moves, moving) {
			secrets = append(secrets, secret)
		}
	}
	return secrets
}

// deletes reports whether a party would delete an object that nobody receives.
func (p *party) deletes(moves []move) bool {
	if p.survey == nil {
		return false
	}
	return slices.ContainsFunc(p.survey.Drops, func(dropped deploy.Dropped) bool {
		moving := func(m move) bool { return m.from == p && m.Ref == dropped.Ref }
		return dropped.Deleted && !slices.ContainsFunc(moves, moving)
	})
}
