package stack

import (
	"context"
	"errors"

	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/sys/parallel"
)

// Health is how one release of a stack is doing.
type Health struct {
	inspect.Target
	Context string
	// Status is nil for a release that is not installed, or is Unreadable.
	Status     *inspect.Status
	Unreadable bool
}

// Status reads the health of each release that is to be installed, in the order of the files. It opens no chart.
// A release that cannot be read is an error, and is returned with the others.
func (s *Runner) Status(ctx context.Context) ([]Health, error) {
	all := []Health{}
	err := s.withHooks(ctx, func(stage []*helmfile.Release) error {
		wanted := filter(stage, (*helmfile.Release).Wanted)
		found := make([]Health, len(wanted))
		errs := make([]error, len(wanted))
		_ = parallel.Some(s.concurrentReads(), wanted, func(i int, r *helmfile.Release) error {
			health, err := s.healthOf(ctx, r)
			health.Unreadable = err != nil
			found[i], errs[i] = health, r.WrapError(err)
			return nil
		})
		all = append(all, found...)
		return errors.Join(errs...)
	})
	if !sawAll(err) {
		return nil, err
	}
	return all, err
}

func (s *Runner) healthOf(ctx context.Context, r *helmfile.Release) (Health, error) {
	health := Health{Target: inspect.Target{Namespace: r.Namespace, Name: r.Name}, Context: r.Context()}
	if err := s.checkStandIns(r); err != nil {
		return health, err
	}
	d, target, err := s.deployer(ctx, r)
	if err != nil {
		return health, err
	}
	health.Target = target
	d.Indexes, _ = s.indexes.Get(r.Context(), func() (*inspect.Indexes, error) { return &inspect.Indexes{}, nil })
	status, err := d.Status(ctx, target, 0)
	switch {
	case inspect.IsNotFound(err):
		return health, nil
	case err != nil:
		return health, err
	case status.Release.Newest().Status != release.Uninstalled:
		health.Status = status
	}
	return health, nil
}
