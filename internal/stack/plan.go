package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack/helmfile"
)

// planning says what a plan is for.
type planning struct {
	// forApply says that the run goes on to write, so that nobody reads the plan.
	forApply bool
	// save asks for a plan that can be applied later.
	save bool
	// check, unless it is nil, collects what --fail-on is checked against.
	check *failOnCheck
}

// step is one release of a stack, with its plan.
type step struct {
	*helmfile.Release
	request deploy.Request
	planning
	// ahead has the objects that earlier releases would create.
	ahead []object.Object
	// planned is nil if err is set before there is a plan, or if the release is to be uninstalled and is not installed.
	planned *deploy.Planned
	err     error
	// follows says that an earlier release or hook will change the cluster, so that this plan may be outdated by its turn.
	// afterHooks says that a hook is among those.
	follows, afterHooks bool
	// isOpen says that the request is complete, and moved is as in its [Rendering].
	isOpen, moved bool
	// isReviewed says that the user has seen the plan, so that its values are not read again.
	isReviewed bool

	// late marks an uninstall that comes after the deploys, since objects move out of the release or of one that needs it.
	late bool
	// staysFor, unless it is empty, is why this run leaves the uninstall out.
	staysFor string
	// ended says that the release has had its turn, and putOff that a part of its work waits for the receivers of its objects.
	ended, failed, putOff bool
}

// plannedIn reports whether the step has a plan, and is in a kubeconfig context.
func (s *step) plannedIn(context string) bool { return s.planned != nil && s.Context() == context }

// planAfter plans some releases in the order of their needs. Done are the steps of the files before theirs. It tells each
// release what the earlier ones would create, such as CRDs and namespaces, so that a stack can be planned on an empty cluster.
func (s *Runner) planAfter(ctx context.Context, done []*step, releases []*helmfile.Release, how planning) []*step {
	order := newSchedule(releases, needsFirst)
	steps := make([]*step, len(releases))
	order.run(context.WithoutCancel(ctx), s.concurrentReads(), func(i int, r *helmfile.Release) error {
		earlier := slices.Clone(done)
		for _, j := range order.before(i) {
			earlier = append(earlier, steps[j])
		}
		steps[i] = newStep(r, earlier, how)
		steps[i].err = s.planOne(ctx, steps[i])
		return nil
	})
	return steps
}

// newStep returns the step of a release that runs after some others.
func newStep(r *helmfile.Release, earlier []*step, how planning) *step {
	next := &step{Release: r, planning: how, afterHooks: hooksRunBefore(r, earlier)}
	next.follows = next.afterHooks
	for _, e := range earlier {
		if e.plannedIn(r.Context()) {
			next.ahead = append(next.ahead, e.planned.Brings...)
			next.follows = next.follows || e.planned.Changed
		}
	}
	return next
}

// planOne fills in a step's request and plan.
func (s *Runner) planOne(ctx context.Context, step *step) error {
	d, target, err := s.deployer(ctx, step.Release)
	if err != nil {
		return err
	}
	step.request = deploy.Request{Target: target, Install: true, Upgrade: true}
	step.request.Options, err = s.options(step.Release)
	if err != nil {
		return err
	}
	if s.saved != nil {
		return s.planSaved(ctx, step)
	}
	if err := s.checkNotDeployedElsewhere(ctx, d, step); err != nil {
		return err
	}
	if !s.removes(step.Release) {
		opened, err := s.openStep(ctx, d, step)
		if err != nil {
			return err
		}
		step.moved = opened.moved
	}
	step.isOpen = true
	return s.planRequest(ctx, step)
}

// planRequest fills in the plan of a step that has its request.
func (s *Runner) planRequest(ctx context.Context, step *step) error {
	d, _, err := s.deployer(ctx, step.Release)
	if err != nil {
		return err
	}
	if step.check != nil {
		d.Witness = step.check.witness
	}
	request := deploy.PlanRequest{Request: step.request, ForApply: step.forApply, Save: step.save}
	if s.removes(step.Release) {
		step.planned, err = s.planRemoval(ctx, d, request)
		if err == nil && step.planned != nil {
			err = step.planned.Refusal
		}
		return cmp.Or(err, s.checkPresence(step))
	}
	request.Ahead = step.ahead
	step.planned, err = d.Plan(ctx, request)
	rendered := err == nil || errors.Is(err, deploy.ErrToManifests)
	if step.moved && rendered {
		err = cmp.Or(checkObjectsStay(ctx, d, request, step.planned), err)
	}
	if err != nil {
		return err
	}
	step.planned.Context = step.Context()
	return step.planned.Refusal
}

// planRemoval plans the uninstall of a release. It returns nil for one that is not installed.
func (s *Runner) planRemoval(ctx context.Context, d *deploy.Deployer, request deploy.PlanRequest) (*deploy.Planned, error) {
	record, err := d.Record(ctx, request.Target, 0)
	switch {
	case inspect.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	case record.Release.Newest().Status == release.Uninstalled:
		return nil, nil
	}
	if other := s.otherStackOf(record.Release.Labels); other != "" {
		return nil, fmt.Errorf("it is to be uninstalled, but belongs to the stack %s", other)
	}
	return d.PlanUninstall(ctx, request)
}

// otherStackOf returns the stack that a record's labels name, if this one has another name.
func (s *Runner) otherStackOf(labels map[string]string) string {
	if s.Identity.Name == "" || labels[nameLabel] == s.Identity.Name {
		return ""
	}
	return labels[nameLabel]
}
