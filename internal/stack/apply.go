package stack

import (
	"context"
	"fmt"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack/helmfile"
)

// Confirm asks whether some releases are to be uninstalled. An error means no.
type Confirm func(releases []plan.Left) error

// Apply brings each release up to date. It plans all those of a stage first, and writes to none if one is sure to fail.
// If prune is set and all releases succeed, it then uninstalls those that have left the file.
func (s *Runner) Apply(ctx context.Context, prune Confirm) error {
	var orphans []orphan
	var steps map[*helmfile.Release]*step
	err := s.eachFile(ctx, func(t turn) (err error) {
		if t.beginsStage {
			if steps, err = s.planStage(ctx, t); err != nil {
				return err
			}
		}
		if t.first {
			if orphans, err = s.confirmPrune(ctx, prune); err != nil {
				return err
			}
		}
		return s.endOfFile(t, s.applyFile(ctx, t.releases, steps))
	})
	if err != nil {
		return err
	}
	return s.prune(ctx, orphans)
}

// planStage plans the stage that a file begins, and fails if one of its releases is sure to.
func (s *Runner) planStage(ctx context.Context, t turn) (map[*helmfile.Release]*step, error) {
	steps, err := s.preflight(ctx, t.stage)
	switch {
	case err == nil:
		return steps, nil
	case t.first:
		return nil, fmt.Errorf("%w\nNothing was changed", err)
	}
	return nil, fmt.Errorf("%w\nNothing was changed for %s or a later file", err, t.file.Path)
}

// confirmPrune returns the releases to prune, once the user has agreed.
func (s *Runner) confirmPrune(ctx context.Context, confirm Confirm) ([]orphan, error) {
	orphans, err := s.toPrune(ctx, confirm)
	if err != nil || len(orphans) == 0 {
		return nil, err
	}
	return orphans, confirm(namesOf(orphans))
}

// applyFile writes one file's releases, with the hooks that belong to the file's turn as a whole.
// Under apply, a file in which nothing changes runs none of them.
func (s *Runner) applyFile(ctx context.Context, releases []*helmfile.Release, steps map[*helmfile.Release]*step) error {
	idle := filter(releases, func(r *helmfile.Release) bool { return !s.runsHooks(steps[r]) })
	if s.Command == Apply && len(idle) == len(releases) {
		return s.writeFile(ctx, releases, steps)
	}
	if s.Command == Apply {
		if err := preapply(ctx, releases); err != nil {
			return err
		}
	}
	defer s.cleanUp(ctx, idle, s.Command)
	return s.writeFile(ctx, releases, steps)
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
	var steps map[*helmfile.Release]*step
	return s.eachFile(ctx, func(t turn) (err error) {
		if t.beginsStage {
			if steps, err = s.planStage(ctx, t); err != nil {
				return err
			}
			if err := confirmDestroy(inOrder(t.stage, needsLast), steps, confirm); err != nil {
				return err
			}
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
