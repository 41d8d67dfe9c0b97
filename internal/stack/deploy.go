package stack

import (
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
	if opened.Source.Package().Manifests { // helmfile wraps a folder of manifests in a chart, so Helm's record of it names one.
		record, err := d.Record(ctx, step.request.Target, 0)
		step.request.Wrapped = err == nil && record.Revision.By == object.Helm.Name
	}
	return opened, nil
}

// deploy installs or upgrades a release on its turn.
func (s *Runner) deploy(ctx context.Context, d *deploy.Deployer, step *step) (*deploy.Result, error) {
	if saved := step.request.Saved; saved != nil {
		return d.Apply(ctx, saved, step.request.Options)
	}
	// helmfile reads a release's values on its turn, so they may come from what an earlier release or hook has made.
	if step.follows {
		if _, err := s.openStep(ctx, d, step); err != nil {
			return nil, err
		}
	}
	// The plan has warned of them already, unless it had to wait for an earlier release.
	step.request.WarnOfDeadValues = step.planned == nil
	return d.Deploy(ctx, step.request)
}
