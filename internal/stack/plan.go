package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack/helmfile"
)

// planning says what a plan is for.
type planning struct {
	// forApply says that the run goes on to write, so that nobody reads the plan.
	forApply bool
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
	follows bool
	// movingTo has the objects that it would delete, and that another release takes over, each with that release's name.
	movingTo map[object.ID]string
}

// plannedIn reports whether the step has a plan, and is in a kubeconfig context.
func (s *step) plannedIn(context string) bool { return s.planned != nil && s.Context() == context }

// planAfter plans some releases in the order of their needs. Done are the steps of the files before theirs. It tells each
// release what the earlier ones would create, such as CRDs and namespaces, so that a stack can be planned on an empty cluster.
func (s *Runner) planAfter(ctx context.Context, done []*step, releases []*helmfile.Release, how planning) []*step {
	order := newSchedule(releases, needsFirst)
	steps := make([]*step, len(releases))
	order.run(context.WithoutCancel(ctx), concurrentReads, func(i int, r *helmfile.Release) error {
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
	next := &step{Release: r, planning: how, follows: hooksRunBefore(r, earlier)}
	for _, e := range earlier {
		if e.plannedIn(r.Context()) {
			next.ahead = append(next.ahead, e.planned.Brings...)
			next.follows = next.follows || e.planned.Changed
		}
	}
	return next
}

// planMoves plans again each release that loses an object to another, so that it leaves the object alone.
// Otherwise it could delete the object before the other takes it over, and a Service would lose its address.
func (s *Runner) planMoves(ctx context.Context, steps []*step) []*step {
	for _, step := range steps {
		step.movingTo = takenOverFrom(step, steps)
		if len(step.movingTo) > 0 {
			step.err = s.planOne(ctx, step)
		}
	}
	return steps
}

// takenOverFrom returns the objects that a step would delete and that another takes over, each with the name of that release.
func takenOverFrom(from *step, steps []*step) map[object.ID]string {
	takers := map[object.ID]string{}
	if from.planned == nil {
		return takers
	}
	for _, other := range steps {
		if !other.plannedIn(from.Context()) {
			continue
		}
		for _, taken := range other.planned.Takes {
			deletes := func(r plan.Resource) bool { return r.Action == plan.Delete && r.ID() == taken.ID() }
			if slices.ContainsFunc(from.planned.Resources, deletes) {
				takers[taken.ID()] = other.Name
			}
		}
	}
	return takers
}

// planOne fills in a step's request and plan.
func (s *Runner) planOne(ctx context.Context, step *step) error {
	d, target, err := s.deployer(ctx, step.Release)
	if err != nil {
		return err
	}
	if step.check != nil {
		d.Witness = step.check.witness
	}
	step.request = deploy.Request{Target: target, Install: true, Upgrade: true}
	step.request.Options, err = s.options(step.Release)
	if err != nil {
		return err
	}
	step.request.MovingTo = step.movingTo
	if err := s.checkNotDeployedElsewhere(ctx, d, step); err != nil {
		return err
	}
	if s.removes(step.Release) {
		step.planned, err = planRemoval(ctx, d, step.request)
		if step.planned != nil && !step.forApply {
			step.planned.Report, err = d.UninstallRisks(ctx, target, step.request.Options)
		}
		return err
	}
	opened, err := s.openStep(ctx, d, step)
	if err != nil {
		return err
	}
	request := deploy.PlanRequest{Request: step.request, ForApply: step.forApply}
	request.Ahead = step.ahead
	step.planned, err = d.Plan(ctx, request)
	rendered := err == nil || errors.Is(err, deploy.ErrToManifests)
	if opened.moved && rendered {
		err = cmp.Or(checkObjectsStay(ctx, d, request, step.planned), err)
	}
	if err != nil {
		return err
	}
	step.planned.Context = step.Context()
	return step.planned.Refusal
}

// planRemoval plans the uninstall of a release, by a dry run. It returns nil for one that is not installed.
func planRemoval(ctx context.Context, d *deploy.Deployer, request deploy.Request) (*deploy.Planned, error) {
	record, err := d.Record(ctx, request.Target, 0)
	switch {
	case inspect.IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	case record.Release.Newest().Status == release.Uninstalled:
		return nil, nil
	}
	own, theirs := request.Labels[nameLabel], record.Release.Labels[nameLabel]
	bothNamed := own != noLabel && theirs != ""
	if bothNamed && theirs != own {
		return nil, fmt.Errorf("it is to be uninstalled, but belongs to the stack %s", theirs)
	}
	p := plan.Preview{
		Name: request.Name, Namespace: request.Namespace, ManagedBy: record.Release.Tool, Action: release.Uninstall, Changed: true,
		Revision: record.Revision.Number, Package: record.Revision.Package, Hooks: []plan.Hook{}, HookChanges: []plan.Resource{},
	}
	request.DryRun = deploy.ClientDryRun
	request.Adopt = true // The plan shows what would be deleted even if the release is Helm's.
	d.Observer = inspect.Silent{}
	result, err := d.Uninstall(ctx, request.Target, request.Options)
	if err != nil {
		return nil, err
	}
	for _, o := range result.Objects {
		p.Resources = append(p.Resources, plan.Resource{Ref: o.Ref, Action: o.Action, Reason: o.Reason})
		if o.Action == plan.Delete {
			p.Summary.Destroy++
			p.MatchesFailOn = p.MatchesFailOn || request.Drift.FailOn.Covers(o.Ref)
		}
	}
	return &deploy.Planned{Preview: p, Outdated: result.OutdatedBy != nil}, nil
}
