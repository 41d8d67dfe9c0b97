package stack

import (
	"context"
	"fmt"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack/helmfile"
)

// Confirm asks whether some releases are to be uninstalled. An error means no.
type Confirm func(releases []plan.Left) error

// Apply brings each release up to date. It plans them all first, and writes nothing if one of them is sure to fail.
// If prune is set and all releases succeed, it then uninstalls those that have left the file.
func (s *Runner) Apply(ctx context.Context, prune Confirm) error {
	return s.withHooks(ctx, func(chosen []*helmfile.Release) error {
		orphans, err := s.toPrune(ctx, prune)
		if err != nil {
			return err
		}
		steps, err := s.preflight(ctx, chosen)
		if err != nil {
			return err
		}
		if len(orphans) > 0 {
			if err := prune(namesOf(orphans)); err != nil {
				return err
			}
		}
		if err := s.applyFiles(ctx, chosen, steps); err != nil {
			return err
		}
		return s.prune(ctx, orphans)
	})
}

// applyFiles finishes each file before it starts the next, and starts none after a failure, as helmfile does.
func (s *Runner) applyFiles(ctx context.Context, chosen []*helmfile.Release, steps map[*helmfile.Release]*step) error {
	later := chosen
	for _, file := range s.Files {
		releases := inFile(later, file)
		later = later[len(releases):] // The chosen releases are in the order of their files.
		err := s.applyFile(ctx, releases, steps)
		if err == nil {
			continue
		}
		if len(later) == 0 {
			return err
		}
		for _, r := range later {
			s.Progress.End(Outcome{Release: r, Err: &BlockedError{By: file.Path}})
		}
		return fmt.Errorf("%s: %w, so no later file was applied", file.Path, err)
	}
	return nil
}

func (s *Runner) applyFile(ctx context.Context, releases []*helmfile.Release, steps map[*helmfile.Release]*step) error {
	for _, r := range inOrder(releases) {
		if err := r.Trigger(ctx, s.event("preapply", nil)); err != nil {
			return r.WrapError(err)
		}
	}
	return s.writeFile(ctx, releases, steps)
}

// Destroy uninstalls the releases, each before those that it needs.
func (s *Runner) Destroy(ctx context.Context, confirm Confirm) error {
	chosen, err := s.Chosen()
	if err != nil {
		return err
	}
	steps, err := s.preflight(ctx, chosen)
	if err != nil {
		return err
	}
	order := newSchedule(chosen, needsLast)
	var installed []plan.Left
	for _, r := range order.releases {
		if steps[r].planned != nil {
			installed = append(installed, plan.Left{Name: r.Name, Namespace: steps[r].request.Namespace, Context: r.Context()})
		}
	}
	if len(installed) > 0 {
		if err := confirm(installed); err != nil {
			return err
		}
	}
	return s.writeAll(ctx, order, steps)
}
