package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack/helmfile"
)

// Ask shows a plan, and asks whether to apply it. An error means no.
type Ask func(plan.Stack) error

// reviewed plans some releases for the user to read, and asks unless there is nothing to do.
// An answer may take hours, so it then plans them again, and fails if that plan is not the one that was shown.
func (s *Runner) reviewed(ctx context.Context, releases []*helmfile.Release) ([]*step, error) {
	shown, err := s.preflight(ctx, releases, planning{})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(shown, s.hasWork) {
		return shown, nil
	}
	if err := s.Ask(*previewOf(shown)); err != nil {
		return nil, err
	}
	current, err := s.preflight(ctx, releases, planning{forApply: true})
	if err != nil {
		return nil, err
	}
	var errs []error
	for i, step := range current {
		if !slices.Equal(outline(step), outline(shown[i])) {
			errs = append(errs, step.WrapError(errors.New("its plan has changed while hull was waiting for the answer")))
		}
	}
	return current, errors.Join(errs...)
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
