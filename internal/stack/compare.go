package stack

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/sys/parallel"
)

// failOnCheck collects what --fail-on is checked against. A pattern need only match in one release, so it is checked once, at the end.
type failOnCheck struct {
	mu        sync.Mutex
	witnesses []drift.Views
}

func (check *failOnCheck) witness(views []drift.Views) {
	check.mu.Lock()
	defer check.mu.Unlock()
	check.witnesses = append(check.witnesses, views...)
}

func (s *Runner) checkFailOn(check *failOnCheck) error {
	warnings, err := s.Options.Drift.FailOn.CheckFailOn(check.witnesses)
	for _, warning := range warnings {
		s.Machine.Warn(warning.Error())
	}
	return err
}

// Drift compares the three views of each release. One that cannot be compared is an error, and the others are still reported.
//
// It does not use inspect's EachRelease, which compares only the state with what is running. Here each
// release has its own package, values and cluster, and may not be installed yet.
func (s *Runner) Drift(ctx context.Context) (*drift.Report, error) {
	var check failOnCheck
	var found []drift.Release
	var unreadable []string
	err := s.withHooks(ctx, func(stage []*helmfile.Release) error {
		compared := make([]drift.Release, len(stage))
		errs := make([]error, len(stage))
		_ = parallel.Some(s.concurrentReads(), stage, func(i int, r *helmfile.Release) error {
			compared[i], errs[i] = s.driftOf(ctx, r, &check)
			errs[i] = r.WrapError(errs[i])
			return nil
		})
		for i, r := range stage {
			if errs[i] != nil {
				unreadable = append(unreadable, "release "+r.Name+": see the error")
			}
			if compared[i].Name != "" {
				found = append(found, compared[i])
			}
		}
		return errors.Join(errs...)
	})
	if !sawAll(err) {
		return nil, err
	}
	failOnErr := s.checkFailOn(&check)
	return new(drift.NewReport(drift.Sorted(found)...).Covering(unreadable)), cmp.Or(err, failOnErr)
}

// driftOf compares one release. It returns the zero Release for one that has installed: false, and is not installed.
func (s *Runner) driftOf(ctx context.Context, r *helmfile.Release, check *failOnCheck) (drift.Release, error) {
	d, target, err := s.deployer(ctx, r)
	if err != nil {
		return drift.Release{}, err
	}
	d.Witness = check.witness
	d.Indexes, _ = s.indexes.Get(r.Context(), func() (*inspect.Indexes, error) { return &inspect.Indexes{}, nil })
	request := inspect.DriftRequest{Target: target, Options: s.Options.Drift, Unwanted: !r.Wanted()}
	if r.Wanted() {
		opened, err := s.open(ctx, r)
		if err != nil {
			return drift.Release{}, err
		}
		request.Source, request.Values = opened.Source, opened.Values
	}
	found, err := d.Drift(ctx, request)
	if inspect.IsNotFound(err) {
		return drift.Release{}, nil
	}
	found.Context = r.Context()
	return found, err
}
