package stack

import (
	"cmp"
	"context"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
)

// openStep opens a release, and puts its chart and values into the step's request.
func (s *Runner) openStep(ctx context.Context, d *deploy.Deployer, step *step) (Rendering, error) {
	opened, err := s.open(ctx, step.Release)
	if err != nil {
		return opened, err
	}
	step.request.Source, step.request.Values = opened.Source, opened.Values
	// For a chart from a repository, the helmfile's commit is what says which version and values were deployed.
	address, _ := step.Address() // It has just been opened.
	step.request.Checkout = cmp.Or(address.Path, step.File.Path)
	if opened.Source.Package().Manifests { // helmfile wraps a folder of manifests in a chart, so Helm's record of it names one.
		record, err := d.Record(ctx, step.request.Target, 0)
		step.request.Wrapped = err == nil && record.Revision.By == object.Helm.Name
	}
	return opened, nil
}

// reopen reads a release's values on its turn, as helmfile does. They may come from what an earlier release or hook has made.
func (s *Runner) reopen(ctx context.Context, d *deploy.Deployer, step *step) error {
	if !step.follows || step.isReviewed {
		return nil
	}
	_, err := s.openStep(ctx, d, step)
	return err
}

// renewPlan plans a release with hooks again, if it had no change before the earlier releases ran.
// They may have changed what it renders, and an upgrade must not go without its hooks.
// It reports whether it has just found the release unchanged again.
func (s *Runner) renewPlan(ctx context.Context, step *step) (unchanged bool) {
	isDeploy := s.saved == nil && !s.removes(step.Release)
	mayChange := step.follows && len(step.Hooks) > 0
	if !isDeploy || !mayChange {
		return false
	}
	if s.runsHooks(step) {
		return false
	}
	d, _, err := s.deployer(ctx, step.Release)
	if err == nil {
		err = s.reopen(ctx, d, step)
	}
	if err == nil {
		err = s.planRequest(ctx, step)
	}
	if err != nil { // The workflow reports it, unless a hook puts it right.
		step.planned, step.err = nil, err
	}
	return !s.runsHooks(step)
}

// deploy installs or upgrades a release on its turn.
func (s *Runner) deploy(ctx context.Context, d *deploy.Deployer, step *step) (*deploy.Result, error) {
	if saved := step.request.Saved; saved != nil {
		return d.Apply(ctx, saved, step.request.Options)
	}
	if err := s.reopen(ctx, d, step); err != nil {
		return nil, err
	}
	// The plan has warned of them already, unless it had to wait for an earlier release.
	step.request.WarnOfDeadValues = step.planned == nil
	return d.Deploy(ctx, step.request)
}
