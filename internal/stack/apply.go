package stack

import (
	"context"
	"errors"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/stack/helmfile"
)

// Outcome is what became of one release. With neither field set, it was as it should be.
type Outcome struct {
	*helmfile.Release
	Result *deploy.Result
	Err    error
}

// Confirm asks whether some releases are to be uninstalled. An error means no.
type Confirm func(releases []plan.Left) error

// Apply brings each release up to date. It writes nothing unless all that can be known beforehand is well.
// With prune, it then uninstalls the releases that have left the file, provided that all else has succeeded.
func (s *Runner) Apply(ctx context.Context, prune Confirm) error {
	return s.withHooks(ctx, func(chosen []*helmfile.Release) error {
		leaving, err := s.toPrune(ctx, prune)
		if err != nil {
			return err
		}
		steps, err := s.checked(ctx, chosen)
		if err != nil {
			return err
		}
		if len(leaving) > 0 {
			if err := prune(namesOf(leaving)); err != nil {
				return err
			}
		}
		if err := s.applyFiles(ctx, chosen, steps); err != nil {
			return err
		}
		return s.prune(ctx, leaving)
	})
}

// applyFiles finishes each file before the next starts, and starts none after a failure.
func (s *Runner) applyFiles(ctx context.Context, chosen []*helmfile.Release, steps map[*helmfile.Release]*step) error {
	for _, file := range s.Files {
		releases := slices.DeleteFunc(slices.Clone(chosen), func(r *helmfile.Release) bool { return r.File != file })
		chosen = chosen[len(releases):] // They are in the order of their files.
		err := s.applyFile(ctx, releases, steps)
		if err != nil && len(chosen) > 0 {
			for _, r := range chosen {
				s.Progress.End(Outcome{Release: r, Err: &BlockedError{file.Path}})
			}
			return fmt.Errorf("%s: %w, so no later file was applied", file.Path, err)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Runner) applyFile(ctx context.Context, releases []*helmfile.Release, steps map[*helmfile.Release]*step) error {
	for _, r := range inOrder(releases) {
		if err := r.Trigger(ctx, s.event("preapply", nil)); err != nil {
			return r.Fault(err)
		}
	}
	// What is to go makes room first.
	err := s.carryOut(ctx, slices.DeleteFunc(slices.Clone(releases), (*helmfile.Release).Wanted), needsLast, steps)
	return errors.Join(err, s.carryOut(ctx, slices.DeleteFunc(slices.Clone(releases), s.removes), needsFirst, steps))
}

// Destroy uninstalls the releases, each before those that it needs.
func (s *Runner) Destroy(ctx context.Context, confirm Confirm) error {
	chosen, err := s.Chosen()
	if err != nil {
		return err
	}
	steps, err := s.checked(ctx, chosen)
	if err != nil {
		return err
	}
	var present []plan.Left
	for _, r := range newSchedule(chosen, needsLast).releases {
		if steps[r].planned != nil {
			present = append(present, plan.Left{Name: r.Name, Namespace: steps[r].request.Namespace, Context: r.Context()})
		}
	}
	if len(present) > 0 {
		if err := confirm(present); err != nil {
			return err
		}
	}
	return s.carryOut(ctx, chosen, needsLast, steps)
}

// checked plans each release, and refuses the run for whatever would fail however the releases before it fare.
func (s *Runner) checked(ctx context.Context, chosen []*helmfile.Release) (map[*helmfile.Release]*step, error) {
	steps := map[*helmfile.Release]*step{}
	var faults []error
	for _, step := range s.plan(ctx, chosen, &gate{}) {
		steps[step.Release] = step
		if step.err != nil && (!step.follows || !mayPass(step)) {
			faults = append(faults, step.Fault(step.err))
		} else if step.planned != nil && step.planned.ManagedBy.Foreign && !step.planned.Outdated {
			faults = append(faults, step.Fault(s.checkAdoption(ctx, step)))
		}
	}
	if err := errors.Join(faults...); err != nil {
		return nil, fmt.Errorf("%w\nNothing was changed", err)
	}
	return steps, nil
}

// mayPass reports whether a running operator could lift an error: by registering a kind, or by answering as a webhook.
func mayPass(step *step) bool {
	_, notServed := errors.AsType[*kube.NotServedError](step.err)
	refusal, refused := errors.AsType[*apply.Refusal](step.err)
	return notServed || refused && refusal.Objection.Cause != plan.Immutable && !apierrors.IsInvalid(refusal)
}

func (s *Runner) checkAdoption(ctx context.Context, step *step) error {
	d, target, err := s.deployer(ctx, step.Release)
	if err != nil {
		return err
	}
	if !s.Options.Adopt {
		return &deploy.ForeignReleaseError{Owner: object.Owner{Tool: step.planned.ManagedBy, Namespace: target.Namespace, Name: target.Name}}
	}
	options := step.request.Options
	options.DryRun = deploy.ServerDryRun
	_, err = d.Adopt(ctx, target, options)
	return err
}

func (s *Runner) carryOut(ctx context.Context, releases []*helmfile.Release, way direction, steps map[*helmfile.Release]*step) error {
	order := newSchedule(releases, way)
	failed := 0
	ran := make([]bool, len(releases))
	for i, err := range order.run(ctx, s.Concurrency, func(i int, r *helmfile.Release) error {
		ran[i] = true
		outcome := Outcome{Release: r}
		outcome.Result, outcome.Err = s.write(ctx, steps[r])
		s.Progress.End(outcome)
		return outcome.Err
	}) {
		if err != nil {
			failed++
		}
		if !ran[i] {
			s.Progress.End(Outcome{Release: order.releases[i], Err: err})
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d releases did not succeed", failed, len(releases))
	}
	return nil
}

// write returns no result for a release that needs nothing. Its hooks run only if something is to change.
func (s *Runner) write(ctx context.Context, step *step) (*deploy.Result, error) {
	if step.err == nil && (step.planned == nil || step.planned.Settled && !step.follows) {
		return nil, nil
	}
	d, target, err := s.deployer(ctx, step.Release)
	if err != nil {
		return nil, err
	}
	s.Progress.Begin(step.Release)
	d.KeepsDiscovery = false // An earlier release may have brought new kinds.
	before, after := "presync", "postsync"
	workflow := func() (*deploy.Result, error) { return d.Deploy(ctx, step.request) }
	if s.removes(step.Release) {
		before, after = "preuninstall", "postuninstall"
		workflow = func() (*deploy.Result, error) { return d.Uninstall(ctx, target, step.request.Options) }
	}
	if step.planned != nil && (!step.planned.Changed || step.planned.Outdated) {
		return workflow()
	}
	if err := step.Trigger(ctx, s.event(before, nil)); err != nil {
		return nil, err
	}
	result, err := workflow()
	return result, errors.Join(err, step.Trigger(ctx, s.event(after, err)))
}
