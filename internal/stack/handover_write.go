package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack/helmfile"
)

// adoptGivers takes over from Helm each release that gives an object to one of these. An adoption refuses a release
// whose objects another has taken, and a receiver that is undone must hand the object back with hull's marks.
func (s *Runner) adoptGivers(ctx context.Context, receivers []*helmfile.Release) error {
	for _, m := range s.handovers.moves {
		giver := m.from.survey
		if !giver.Owner.Tool.Foreign || !slices.Contains(receivers, m.to.release) {
			continue
		}
		if !s.Options.Adopt {
			return m.from.release.WrapError(&deploy.ForeignReleaseError{Owner: giver.Owner})
		}
		d, target, err := s.deployer(ctx, m.from.release)
		if err != nil {
			return m.from.release.WrapError(err)
		}
		options, err := s.options(m.from.release)
		if err == nil {
			_, err = d.Adopt(ctx, target, options)
		}
		if err != nil {
			return m.from.release.WrapError(fmt.Errorf("take it over from Helm: %w", err))
		}
		d.Observer.Note(fmt.Sprintf("Took release %s over from Helm.", target.Name))
		giver.Owner.Tool = object.Hull
	}
	return nil
}

// endTurn notes how a release's turn has ended. A giver that has been deployed has yet to prune.
func (s *Runner) endTurn(step *step, err error) {
	step.ended, step.failed = true, err != nil
	handover := step.request.Handover
	gives := len(handover.Leaving) > 0 || handover.Undecided
	isDeployed := err == nil && !s.removes(step.Release)
	step.putOff = gives && isDeployed
}

// finishMoves does what the givers have put off, for each whose receivers have had their turn. With stopping, no more will.
func (s *Runner) finishMoves(ctx context.Context, stopping bool) error {
	var errs []error
	var uninstalls []*helmfile.Release
	steps := map[*helmfile.Release]*step{}
	uninstallsWait := false
	for _, p := range s.handovers.parties {
		if p.step == nil || !p.step.putOff {
			continue
		}
		waits := s.handovers.waits(p) && !stopping
		if p.step.late {
			uninstalls, steps[p.release] = append(uninstalls, p.release), p.step
			uninstallsWait = uninstallsWait || waits
		} else if !waits {
			p.step.putOff = false
			errs = append(errs, p.release.WrapError(s.letGo(ctx, p)))
		}
	}
	if !uninstallsWait {
		errs = append(errs, s.writeAll(ctx, newSchedule(uninstalls, needsLast), steps))
	}
	return errors.Join(errs...)
}

// waits reports whether a release that has yet to run may take an object from a party.
func (h *handovers) waits(p *party) bool {
	isAhead := func(m move) bool { return m.from == p && m.isAhead() }
	return slices.ContainsFunc(h.moves, isAhead) || h.undecidedFor(p) != nil
}

// undecidedFor returns a release of a later stage that may still want objects of a party, or nil.
func (h *handovers) undecidedFor(p *party) *party {
	if !p.step.request.Handover.Undecided {
		return nil
	}
	return h.unplanned(p.step.late)
}

// letGo has a giver prune, and forget the objects that have moved. It keeps those whose receiver has not succeeded.
func (s *Runner) letGo(ctx context.Context, p *party) error {
	if ctx.Err() != nil || s.handovers.undecidedFor(p) != nil { // The next run does it.
		return nil
	}
	d, target, err := s.deployer(ctx, p.release)
	if err != nil {
		return err
	}
	d.KeepsDiscovery = false
	options := p.step.request.Options
	options.Handover = plan.Handover{Leaving: map[object.ID]plan.Departure{}}
	for _, m := range s.handovers.moves {
		if m.from == p && !m.isDone() {
			options.Handover.Leaving[m.ID()] = plan.Departure{To: m.to.name, Stays: true}
		}
	}
	return d.FinishHandover(ctx, target, options)
}

// checkReceivers refuses the uninstall of a release that still has an object for another.
func (h *handovers) checkReceivers(step *step) error {
	if !step.late {
		return nil
	}
	p := h.partyOf(step.Release)
	if later := h.undecidedFor(p); later != nil {
		return &BlockedError{By: later.name}
	}
	for _, m := range h.moves {
		if m.from == p && !m.isDone() {
			return &BlockedError{By: m.to.name}
		}
	}
	return nil
}
