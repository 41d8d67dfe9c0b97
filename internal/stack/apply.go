package stack

import (
	"context"
	"errors"
	"fmt"

	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/stack/helmfile"
)

// Outcome is what became of one release. With neither Result nor Err, it needed no change.
type Outcome struct {
	*helmfile.Release
	Result *deploy.Result
	Err    error
}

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
	// The uninstalls come first, because another release may need the names of their objects.
	stays := func(r *helmfile.Release) bool { return !s.removes(r) }
	uninstallErr := s.writeAll(ctx, newSchedule(filter(releases, s.removes), needsLast), steps)
	deployErr := s.writeAll(ctx, newSchedule(filter(releases, stays), needsFirst), steps)
	return errors.Join(uninstallErr, deployErr)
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

// writeAll runs a schedule, and tells Progress each outcome. So its own error only counts the failures.
func (s *Runner) writeAll(ctx context.Context, order schedule, steps map[*helmfile.Release]*step) error {
	ran := make([]bool, len(order.releases))
	errs := order.run(ctx, s.Concurrency, func(i int, r *helmfile.Release) error {
		ran[i] = true
		result, err := s.write(ctx, steps[r])
		s.Progress.End(Outcome{Release: r, Result: result, Err: err})
		return err
	})
	failed := 0
	for i, err := range errs {
		if err != nil {
			failed++
		}
		if !ran[i] {
			s.Progress.End(Outcome{Release: order.releases[i], Err: err})
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d releases did not succeed", failed, len(order.releases))
	}
	return nil
}

// write deploys or uninstalls one release. It returns no result for one that needs nothing.
func (s *Runner) write(ctx context.Context, step *step) (*deploy.Result, error) {
	if needsNothing(step) {
		return nil, nil
	}
	d, target, err := s.deployer(ctx, step.Release)
	if err != nil {
		return nil, err
	}
	s.Progress.Begin(step.Release)
	d.KeepsDiscovery = false // An earlier release may have brought new kinds.
	// The plan has warned of them already, unless it had to wait for an earlier release.
	step.request.WarnOfDeadValues = step.planned == nil
	before, after := "presync", "postsync"
	workflow := func() (*deploy.Result, error) { return d.Deploy(ctx, step.request) }
	if s.removes(step.Release) {
		before, after = "preuninstall", "postuninstall"
		workflow = func() (*deploy.Result, error) { return d.Uninstall(ctx, target, step.request.Options) }
	}
	if !runsHooks(step) {
		return workflow()
	}

	if err := step.Trigger(ctx, s.event(before, nil)); err != nil {
		return nil, err
	}
	result, err := workflow()
	hookErr := step.Trigger(ctx, s.event(after, err))
	return result, errors.Join(err, hookErr)
}

// needsNothing reports whether a release's workflow can be left out. A plan with no change
// is not enough where something runs before the release, which may change what it renders.
func needsNothing(step *step) bool {
	if step.err != nil {
		return false
	}
	if step.planned == nil { // It is to be uninstalled, and is absent already.
		return true
	}
	return step.planned.NothingToDo && !step.follows
}

// runsHooks reports whether the file's hooks run around a release's workflow. They do if it may change
// something, but not for the uninstall of a release whose objects Argo CD or Flux has taken over.
func runsHooks(step *step) bool {
	if step.planned == nil { // It could not be planned before its needs were there.
		return true
	}
	return step.planned.Changed && !step.planned.Outdated
}
