package stack

import (
	"cmp"
	"context"
	"errors"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/stack/helmfile"
)

// Plan works out what Apply would do. A release that cannot be planned is an error, and the others are still reported.
// With save, it also returns what a later run can apply, unless there is an error.
func (s *Runner) Plan(ctx context.Context, save bool) (*plan.Stack, *SavedPlan, error) {
	var check failOnCheck
	var steps []*step
	hookErr := s.withHooks(ctx, func(stage []*helmfile.Release) error {
		steps = append(steps, s.planAfter(ctx, steps, stage, planning{check: &check, save: save})...)
		return nil
	})
	if !sawAll(hookErr) {
		return nil, nil, hookErr
	}
	steps = s.planMoves(ctx, steps)
	left, orphanErr := s.findOrphans(ctx)
	preview := previewOf(steps)
	preview.Left = namesOf(left)

	err := errors.Join(orphanErr, errorsOf(steps), hookErr)
	failOnErr := s.checkFailOn(&check)
	if causes := refusedFor(steps); causes != nil && cmp.Or(orphanErr, hookErr, failOnErr) == nil {
		return preview, nil, &RefusedError{err, causes}
	}
	if err := cmp.Or(err, failOnErr); err != nil || !save {
		return preview, nil, err
	}
	saved, err := s.save(left)
	return preview, saved, err
}

func previewOf(steps []*step) *plan.Stack {
	preview := &plan.Stack{Releases: []plan.Preview{}}
	for _, step := range steps {
		if step.planned != nil {
			preview.Add(step.planned.Preview)
		} else if step.err != nil {
			preview.Unplanned = append(preview.Unplanned, step.Name)
		}
	}
	return preview
}

func errorsOf(steps []*step) error {
	var errs []error
	for _, step := range steps {
		errs = append(errs, step.WrapError(step.err))
	}
	return errors.Join(errs...)
}

// RefusedError means that each release was planned, but that the server would refuse some for risks that their plans name.
type RefusedError struct {
	error
	Causes []risk.Kind
}

func (e *RefusedError) Unwrap() error { return e.error }

// refusedFor returns the kinds of risk behind the steps' errors. It is nil if there is none, or one with another cause.
func refusedFor(steps []*step) (causes []risk.Kind) {
	for _, step := range steps {
		switch {
		case step.err == nil:
		case step.planned == nil, step.planned.RefusedFor == nil:
			return nil
		default:
			causes = append(causes, step.planned.RefusedFor...)
		}
	}
	return causes
}
