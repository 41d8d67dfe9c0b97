package stack

import (
	"context"
	"errors"
	"fmt"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/stack/helmfile"
)

// Outcome is what became of one release. With neither Result nor Err, it needed no change.
type Outcome struct {
	*helmfile.Release
	Result *deploy.Result
	Err    error
}

// writeFile uninstalls and deploys the releases of one file.
func (s *Runner) writeFile(ctx context.Context, releases []*helmfile.Release, steps map[*helmfile.Release]*step) error {
	if err := s.adoptGivers(ctx, releases); err != nil {
		return err
	}
	// The uninstalls come first, since their objects may hold a port or a quota. Those that give objects away come last.
	var uninstalls, deploys []*helmfile.Release
	for _, r := range releases {
		switch step := steps[r]; {
		case step.staysFor != "":
			s.Progress.End(Outcome{Release: r})
		case step.late:
			step.putOff = true
		case s.removes(r):
			uninstalls = append(uninstalls, r)
		default:
			deploys = append(deploys, r)
		}
	}
	uninstallErr := s.writeAll(ctx, newSchedule(uninstalls, needsLast), steps)
	deployErr := s.writeAll(ctx, newSchedule(deploys, needsFirst), steps)
	err := errors.Join(uninstallErr, deployErr)
	return errors.Join(err, s.finishMoves(ctx, err != nil))
}

// writeAll runs a schedule, and tells Progress each outcome. So its own error only counts the failures.
func (s *Runner) writeAll(ctx context.Context, order schedule, steps map[*helmfile.Release]*step) error {
	ran := make([]bool, len(order.releases))
	errs := order.run(ctx, s.Concurrency, func(i int, r *helmfile.Release) error {
		if err := s.handovers.checkReceivers(steps[r]); err != nil {
			return err
		}
		ran[i] = true
		result, err := s.write(ctx, steps[r])
		s.Progress.End(Outcome{Release: r, Result: result, Err: err})
		return err
	})
	failed := 0
	for i, err := range errs {
		s.endTurn(steps[order.releases[i]], err)
		if err != nil {
			failed++
		}
		if !ran[i] {
			s.Progress.End(Outcome{Release: order.releases[i], Err: err})
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d releases did not succeed", failed, len(order.releases))
	}
	return nil
}

// write deploys or uninstalls one release. It returns no result for one that needs nothing.
func (s *Runner) write(ctx context.Context, step *step) (result *deploy.Result, err error) {
	unchanged := s.renewPlan(ctx, step)
	if unchanged { // Nothing runs between that plan and its workflow.
		step.follows = false
	}
	err = s.withWriteHooks(ctx, step, func() error {
		if needsNothing(step) {
			return nil
		}
		d, target, err := s.deployer(ctx, step.Release)
		if err != nil {
			return err
		}
		s.Progress.Begin(step.Release)
		d.KeepsDiscovery = false // An earlier release may have brought new kinds.
		step.request.SavedIsChecked = true
		if s.removes(step.Release) {
			result, err = d.Uninstall(ctx, target, step.request.Options)
		} else {
			result, err = s.deploy(ctx, d, step)
		}
		return err
	})
	return result, err
}

// needsNothing reports whether a release's workflow can be left out. A plan with no change
// is not enough where something runs before the release, which may change what it renders.
func needsNothing(step *step) bool {
	if step.err != nil {
		return false
	}
	if step.planned == nil { // It is to be uninstalled, and is absent already.
		return true
	}
	return step.planned.NothingToDo && !step.follows
}
