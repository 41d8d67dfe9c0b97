package stack

import (
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack/helmfile"
)

// Confirm asks whether some releases are to be uninstalled. An error means no.
type Confirm func(releases []plan.Left) error

// Apply brings each release up to date. It plans all those of a stage first, and writes to none if one is sure to fail.
// If prune is set and all releases succeed, it then uninstalls those that have left the file.
func (s *Runner) Apply(ctx context.Context, prune Confirm) error {
	var orphans []orphan
	steps := map[*helmfile.Release]*step{}
	err := s.eachFile(ctx, func(t turn) (err error) {
		if err := s.planStage(ctx, t, steps); err != nil {
			return err
		}
		if t.first {
			if orphans, err = s.confirmPrune(ctx, prune); err != nil {
				return nothingChanged(t, err)
			}
		}
		if !t.beginsStage {
			for _, r := range t.releases {
				s.renewPlan(ctx, steps[r])
			}
		}
		return s.endOfFile(t, s.applyFile(ctx, t.releases, steps))
	})
	if err != nil {
		return err
	}
	return s.prune(ctx, orphans)
}

// planStage adds the steps of the stage that a file begins, if it begins one. It fails if one of them is sure to.
func (s *Runner) planStage(ctx context.Context, t turn, steps map[*helmfile.Release]*step) error {
	releases := t.stage
	if s.saved != nil { // No chart is opened, so there is no need to wait for a prepare hook.
		releases = nil
	}
	if s.saved != nil && t.first {
		releases = slices.Concat(t.releases, t.rest)
	}
	if len(releases) == 0 {
		return nil
	}
	var planned []*step
	var err error
	if s.Ask != nil {
		planned, err = s.reviewed(ctx, releases)
	} else {
		planned, err = s.preflight(ctx, releases, planning{forApply: true})
	}
	for _, step := range planned {
		steps[step.Release] = step
	}
	return nothingChanged(t, err)
}

// nothingChanged adds to an error from before a stage's first write how much of the run has happened.
func nothingChanged(t turn, err error) error {
	switch {
	case err == nil:
		return nil
	case t.first:
		return fmt.Errorf("%w\nNothing was changed", err)
	}
	return fmt.Errorf("%w\nNothing was changed for %s or a later file", err, t.file.Path)
}

// confirmPrune returns the releases to prune, once the user has agreed.
func (s *Runner) confirmPrune(ctx context.Context, confirm Confirm) ([]orphan, error) {
	orphans, err := s.toPrune(ctx, confirm)
	if err != nil || len(orphans) == 0 {
		return nil, err
	}
	if err := s.checkLeft(orphans); err != nil {
		return nil, err
	}
	return orphans, confirm(namesOf(orphans))
}

// applyFile writes one file's releases, with the hooks that belong to the file's turn as a whole.
// Under apply, a file in which nothing changes runs none of them.
func (s *Runner) applyFile(ctx context.Context, releases []*helmfile.Release, steps map[*helmfile.Release]*step) error {
	isIdle := func(r *helmfile.Release) bool { return !s.runsHooks(steps[r]) }
	if s.Command == Apply && len(filter(releases, isIdle)) == len(releases) {
		return s.writeFile(ctx, releases, steps)
	}
	if s.Command == Apply {
		if err := preapply(ctx, releases); err != nil {
			return err
		}
	}
	err := s.writeFile(ctx, releases, steps)
	s.cleanUp(ctx, filter(releases, isIdle), s.Command)
	return err
}

// endOfFile returns a file's error. After one, it tells Progress that the releases of the later files are skipped.
func (s *Runner) endOfFile(t turn, err error) error {
	if err == nil || len(t.rest) == 0 {
		return err
	}
	for _, r := range t.rest {
		s.Progress.End(Outcome{Release: r, Err: &BlockedError{By: t.file.Path}})
	}
	return fmt.Errorf("%s: %w, so no later file was applied", t.file.Path, err)
}

// Destroy uninstalls the releases, each before those that it needs. It takes the files from the last to the first.
func (s *Runner) Destroy(ctx context.Context, confirm Confirm) error {
	steps := map[*helmfile.Release]*step{}
	return s.eachFile(ctx, func(t turn) error {
		if err := s.planStage(ctx, t, steps); err != nil {
			return err
		}
		if err := confirmDestroy(inOrder(t.stage, needsLast), steps, confirm); err != nil {
			return nothingChanged(t, err)
		}
		absent := filter(t.releases, func(r *helmfile.Release) bool { return steps[r].planned == nil })
		s.cleanUp(ctx, absent, deleteWord)
		return s.endOfFile(t, s.writeAll(ctx, newSchedule(t.releases, needsLast), steps))
	})
}

func confirmDestroy(releases []*helmfile.Release, steps map[*helmfile.Release]*step, confirm Confirm) error {
	var installed []plan.Left
	for _, r := range releases {
		if steps[r].planned != nil {
			installed = append(installed, plan.Left{Name: r.Name, Namespace: steps[r].request.Namespace, Context: r.Context()})
		}
	}
	if len(installed) == 0 {
		return nil
	}
	return confirm(installed)
}
