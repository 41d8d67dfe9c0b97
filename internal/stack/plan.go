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
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack/helmfile"
)

// step is one release of a stack, with its plan.
type step struct {
	*helmfile.Release
	request deploy.Request
	// forApply says that the run goes on to write, so that nobody reads the plan.
	forApply bool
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

// Plan works out what Apply would do. A release that cannot be planned is an error, and the others are still reported.
func (s *Runner) Plan(ctx context.Context) (preview *plan.Stack, err error) {
	err = s.withHooks(ctx, func(chosen []*helmfile.Release) error {
		var check failOnCheck
		steps := s.plan(ctx, chosen, &check, false)
		left, err := s.findOrphans(ctx)
		preview = &plan.Stack{Releases: []plan.Preview{}}
		errs := []error{err}
		for _, step := range steps {
			if step.planned != nil {
				preview.Add(step.planned.Preview)
			} else if step.err != nil {
				preview.Unplanned = append(preview.Unplanned, step.Name)
			}
			errs = append(errs, step.WrapError(step.err))
		}
		for _, gone := range left {
			preview.Left = append(preview.Left, gone.Left)
		}
		failOnErr := s.checkFailOn(&check)
		if causes := refusedFor(steps); causes != nil && cmp.Or(err, failOnErr) == nil {
			return &RefusedError{errors.Join(errs...), causes}
		}
		return cmp.Or(errors.Join(errs...), failOnErr)
	})
	return preview, err
}

// RefusedError means that each release was planned, but that the server would refuse some for risks that their plans name.
type RefusedError struct {
	error
	Causes []risk.Kind
}

func (e *RefusedError) Unwrap() error { return e.error }

// refusedFor returns the kinds of risk behind the steps' errors. It is nil if there is none, or one with another cause.
func refusedFor(steps []*step) (causes []risk.Kind) {
	for _, step := range steps {
		switch {
		case step.err == nil:
		case step.planned == nil, step.planned.RefusedFor == nil:
			return nil
		default:
			causes = append(causes, step.planned.RefusedFor...)
		}
	}
	return causes
}

// plan plans the releases in the order of their needs. It tells each what the earlier ones would
// create, such as CRDs and namespaces, so that a stack can be planned on an empty cluster.
func (s *Runner) plan(ctx context.Context, chosen []*helmfile.Release, check *failOnCheck, forApply bool) []*step {
	order := newSchedule(chosen, needsFirst)
	steps := make([]*step, len(chosen))
	ahead := make([][]object.Object, len(chosen))
	order.run(context.WithoutCancel(ctx), concurrentReads, func(i int, r *helmfile.Release) error {
		steps[i] = &step{Release: r, forApply: forApply, follows: r.HasHook("preapply", "presync")}
		for _, j := range order.before(i) {
			if earlier := steps[j]; earlier.plannedIn(r.Context()) {
				ahead[i] = append(ahead[i], earlier.planned.Brings...)
				steps[i].follows = steps[i].follows || earlier.planned.Changed
			}
		}
		steps[i].err = s.planOne(ctx, steps[i], ahead[i], check)
		return nil
	})
	// Plan again each release that loses an object to another, so that it leaves the object alone.
	// Otherwise it could delete the object before the other takes it over, and a Service would lose its address.
	for i, step := range steps {
		step.movingTo = takenOverFrom(step, steps)
		if len(step.movingTo) > 0 {
			step.err = s.planOne(ctx, step, ahead[i], check)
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

// planOne fills in a step's request and plan. ahead has the objects that earlier releases would create.
func (s *Runner) planOne(ctx context.Context, step *step, ahead []object.Object, check *failOnCheck) error {
	d, target, err := s.deployer(ctx, step.Release)
	if err != nil {
		return err
	}
	d.Witness = check.witness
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
	opened, err := s.open(ctx, step.Release)
	if err != nil {
		return err
	}
	step.request.Source, step.request.Values = opened.Source, opened.Values
	if opened.Source.Package().Manifests { // helmfile wraps a folder of manifests in a chart, so Helm's record of it names one.
		record, err := d.Record(ctx, target, 0)
		step.request.Wrapped = err == nil && record.Revision.By == object.Helm.Name
	}
	request := deploy.PlanRequest{Request: step.request, ForApply: step.forApply}
	request.Ahead = ahead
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
