package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/sys/parallel"
)

// Ask shows a plan, and asks whether to apply it. An error means no.
type Ask func(plan.Stack) error

// reviewed plans some releases for the user to read, and asks unless there is nothing to do.
// The steps keep the charts and values that were shown, whatever becomes of their files.
func (s *Runner) reviewed(ctx context.Context, releases []*helmfile.Release) ([]*step, error) {
	steps, err := s.preflight(ctx, releases, planning{})
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		step.isReviewed = step.planned != nil
	}
	if !slices.ContainsFunc(steps, s.hasWork) {
		return steps, nil
	}
	if err := s.Ask(*previewOf(steps)); err != nil {
		return nil, err
	}
	return steps, parallel.Some(s.concurrentReads(), steps, func(_ int, step *step) error {
		return step.WrapError(s.checkAsShown(ctx, step))
	})
}

// checkAsShown plans a step again, since an answer may take hours. It fails if the cluster has changed under the plan.
func (s *Runner) checkAsShown(ctx context.Context, step *step) error {
	if !step.isReviewed || step.staysFor != "" {
		return nil
	}
	shown := outline(step)
	step.forApply = true
	step.err = s.planRequest(ctx, step)
	if isSureToFail(step) {
		return step.err
	}
	if !slices.Equal(outline(step), shown) {
		return errors.New("its plan has changed while hull was waiting for the answer")
	}
	return nil
}

// hasWork reports whether a step would change its release, adopt it, or run its hooks.
func (s *Runner) hasWork(step *step) bool {
	if step.err != nil || needsAdoption(step) {
		return true
	}
	if step.planned == nil {
		return false
	}
	syncs := s.Command == Sync && step.HasHook("presync", "postsync")
	return step.planned.Changed || syncs
}

// outline is a step's plan as the user has seen it. It has no new value, since a random one differs on each render.
func outline(step *step) (lines []string) {
	if step.planned == nil {
		return nil
	}
	lines = append(lines, fmt.Sprint(step.planned.Action, step.planned.Changed, step.planned.Revision))
	for _, r := range step.planned.Resources {
		lines = append(lines, fmt.Sprint(r.Action, r.Ref))
		for _, f := range r.Fields {
			lines = append(lines, fmt.Sprint(f.Path, f.From))
		}
	}
	return lines
}
