package stack

import (
	"context"
	"errors"
	"io/fs"
	"os/exec"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/stack/helmfile"
)

// preflight plans each release, and fails if any would fail whatever the releases before it do.
func (s *Runner) preflight(ctx context.Context, chosen []*helmfile.Release, how planning) ([]*step, error) {
	steps := s.planMoves(ctx, s.planAfter(ctx, nil, chosen, how))
	var errs []error
	for _, step := range steps {
		switch {
		case s.saved != nil && step.err != nil: // It had none when it was saved.
			errs = append(errs, step.WrapError(step.err))
		case s.valuesMayCome(step, chosen[0].File):
		case isSureToFail(step):
			errs = append(errs, step.WrapError(step.err))
		case needsAdoption(step):
			errs = append(errs, step.WrapError(s.checkAdoption(ctx, step)))
		}
	}
	return steps, errors.Join(errs...)
}

// valuesMayCome reports whether a release could not be opened for want of what an earlier one, or its hook, may yet provide.
// That is where helmfile would not have read its values by now: under sync, and in any file but the first.
func (s *Runner) valuesMayCome(step *step, first *helmfile.File) bool {
	isReadLater := s.Command == Sync || step.File != first
	if step.isOpen || !isReadLater {
		return false
	}
	if _, commandFailed := errors.AsType[*exec.ExitError](step.err); commandFailed {
		return step.follows
	}
	return step.afterHooks && errors.Is(step.err, fs.ErrNotExist)
}

// isSureToFail reports whether a release's plan has an error that nothing earlier in the run can fix.
func isSureToFail(step *step) bool {
	if step.err == nil {
		return false
	}
	_, mayNeedObject := errors.AsType[*inspect.MissedLookupError](step.err)
	couldBeFixed := mayNeedObject || operatorCouldFix(step.err)
	return !step.follows || !couldBeFixed
}

// operatorCouldFix reports whether an error could go away once an earlier release's
// operator runs, because that registers a kind, or answers as a webhook.
func operatorCouldFix(err error) bool {
	if _, notServed := errors.AsType[*kube.NotServedError](err); notServed {
		return true
	}
	refusal, refused := errors.AsType[*apply.Refusal](err)
	if !refused {
		return false
	}
	return refusal.ServerError.Cause != plan.Immutable && !apierrors.IsInvalid(refusal)
}

// needsAdoption reports whether a release is another installer's, so that hull has to take it over before it writes.
func needsAdoption(step *step) bool {
	if step.planned == nil {
		return false
	}
	return step.planned.ManagedBy.Foreign && !step.planned.Outdated
}

// checkAdoption fails unless adoption was asked for, and a dry run of it succeeds.
func (s *Runner) checkAdoption(ctx context.Context, step *step) error {
	d, target, err := s.deployer(ctx, step.Release)
	if err != nil {
		return err
	}
	if !s.Options.Adopt {
		owner := object.Owner{Tool: step.planned.ManagedBy, Namespace: target.Namespace, Name: target.Name}
		return &deploy.ForeignReleaseError{Owner: owner}
	}
	options := step.request.Options
	options.DryRun = deploy.ServerDryRun
	_, err = d.Adopt(ctx, target, options)
	return err
}
