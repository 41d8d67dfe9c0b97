package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/stack/helmfile"
	"hull.dev/hull/internal/sys/parallel"
)

// gate checks the paths of a gate once, against all the releases.
type gate struct {
	mu        sync.Mutex
	witnesses []drift.Views
}

func (g *gate) witness(views []drift.Views) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.witnesses = append(g.witnesses, views...)
}

func (s *Runner) checkGate(g *gate) error {
	warnings, err := s.Options.Drift.FailOn.CheckGate(g.witnesses)
	for _, warning := range warnings {
		s.Machine.Warn(warning.Error())
	}
	return err
}

// Drift compares the three views of each release. One that cannot be compared is an error, and the others are still reported.
func (s *Runner) Drift(ctx context.Context) (report *drift.Report, err error) {
	err = s.withHooks(ctx, func(chosen []*helmfile.Release) error {
		var g gate
		found, faults := make([]drift.Release, len(chosen)), make([]error, len(chosen))
		_ = parallel.Some(readers, chosen, func(i int, r *helmfile.Release) error {
			found[i], faults[i] = s.driftOf(ctx, r, &g)
			faults[i] = r.Fault(faults[i])
			return nil
		})
		var unreadable []string
		for i, fault := range faults {
			if fault != nil {
				unreadable = append(unreadable, "release "+chosen[i].Name+": see the error")
			}
		}
		found = slices.DeleteFunc(found, func(r drift.Release) bool { return r.Name == "" })
		report = new(drift.NewReport(drift.Sorted(found)...).Covering(unreadable))
		return cmp.Or(errors.Join(faults...), s.checkGate(&g))
	})
	return report, err
}

// driftOf returns nothing for a release that is to be absent, and is.
func (s *Runner) driftOf(ctx context.Context, r *helmfile.Release, g *gate) (drift.Release, error) {
	d, target, err := s.deployer(ctx, r)
	if err != nil {
		return drift.Release{}, err
	}
	d.Witness = g.witness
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
	if found.Context = r.Context(); isNotFound(err) {
		return drift.Release{}, nil
	}
	return found, err
}

func isNotFound(err error) bool {
	_, notFound := errors.AsType[*inspect.NotFoundError](err)
	return notFound
}

// step is one release with what would become of it.
type step struct {
	*helmfile.Release
	request deploy.Request
	planned *deploy.Planned
	err     error
	// follows says that a release or a hook before this one has something to do, which may change what is known of it.
	follows bool
	// claimed has the objects that it would delete, and that another release takes over.
	claimed map[object.ID]string
}

// Plan works out what Apply would do. A release that cannot be planned is an error, and the others are still reported.
func (s *Runner) Plan(ctx context.Context) (preview *plan.Stack, err error) {
	err = s.withHooks(ctx, func(chosen []*helmfile.Release) error {
		var g gate
		steps := s.plan(ctx, chosen, &g)
		left, err := s.left(ctx)
		preview = &plan.Stack{Releases: []plan.Preview{}}
		faults := []error{err}
		for _, step := range steps {
			if step.planned != nil {
				preview.Add(step.planned.Preview)
			} else if step.err != nil {
				preview.Unplanned = append(preview.Unplanned, step.Name)
			}
			faults = append(faults, step.Fault(step.err))
		}
		for _, gone := range left {
			preview.Left = append(preview.Left, gone.Left)
		}
		return cmp.Or(errors.Join(faults...), s.checkGate(&g))
	})
	return preview, err
}

// plan gives each release what those before it would create, so that it can be planned on an empty cluster.
func (s *Runner) plan(ctx context.Context, chosen []*helmfile.Release, g *gate) []*step {
	order := newSchedule(chosen, needsFirst)
	steps := make([]*step, len(chosen))
	ahead := make([][]object.Object, len(chosen))
	order.run(context.WithoutCancel(ctx), readers, func(i int, r *helmfile.Release) error {
		steps[i] = &step{Release: r, follows: r.HasHook("preapply", "presync")}
		for _, j := range order.before(i) {
			if earlier := steps[j]; earlier.planned != nil && earlier.Context() == r.Context() {
				ahead[i] = append(ahead[i], earlier.planned.Brings...)
				steps[i].follows = steps[i].follows || earlier.planned.Changed
			}
		}
		steps[i].err = s.planOne(ctx, steps[i], ahead[i], g)
		return nil
	})
	// If the old release came first, an object that moves would be deleted and made anew, and a Service would lose its address.
	for i, step := range steps {
		if step.claimed = claimedFrom(step, steps); len(step.claimed) > 0 {
			step.err = s.planOne(ctx, step, ahead[i], g)
		}
	}
	return steps
}

// claimedFrom returns the objects that a step would delete and that another takes over, each with the name of that release.
func claimedFrom(from *step, steps []*step) map[object.ID]string {
	claimed := map[object.ID]string{}
	for _, other := range steps {
		if from.planned == nil || other.planned == nil || other.Context() != from.Context() {
			continue
		}
		for _, taken := range other.planned.Takes {
			deletes := func(r plan.Resource) bool { return r.Action == plan.Delete && r.ID() == taken.ID() }
			if slices.ContainsFunc(from.planned.Resources, deletes) {
				claimed[taken.ID()] = other.Name
			}
		}
	}
	return claimed
}

func (s *Runner) planOne(ctx context.Context, step *step, ahead []object.Object, g *gate) error {
	d, target, err := s.deployer(ctx, step.Release)
	if err != nil {
		return err
	}
	d.Witness = g.witness
	step.request = deploy.Request{Target: target, Install: true, Upgrade: true}
	if step.request.Options, err = s.options(step.Release); err != nil {
		return err
	}
	step.request.Claimed = step.claimed
	if err := s.checkPlace(ctx, d, step); err != nil {
		return err
	}
	if s.removes(step.Release) {
		step.planned, err = planRemoval(ctx, d, step.request)
		return err
	}
	opened, err := s.open(ctx, step.Release)
	if err != nil {
		return err
	}
	step.request.Source, step.request.Values = opened.Source, opened.Values
	if opened.Source.Package().Manifests { // helmfile wraps a folder of manifests in a chart.
		record, err := d.Record(ctx, target, 0)
		step.request.Wrapped = err == nil && record.Revision.By == object.Helm.Name
	}
	request := deploy.PlanRequest{Request: step.request}
	request.Ahead = ahead
	step.planned, err = d.Plan(ctx, request)
	if opened.moved && (err == nil || errors.Is(err, deploy.ErrToManifests)) {
		err = cmp.Or(checkObjectsStay(ctx, d, request, step.planned), err)
	}
	if err != nil {
		return err
	}
	step.planned.Context = step.Context()
	return step.planned.Refusal
}

// planRemoval returns nil for a release that is absent already.
func planRemoval(ctx context.Context, d *deploy.Deployer, request deploy.Request) (*deploy.Planned, error) {
	record, err := d.Record(ctx, request.Target, 0)
	if isNotFound(err) || err == nil && record.Release.Newest().Status == release.Uninstalled {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	own, theirs := request.Labels[nameLabel], record.Release.Labels[nameLabel]
	if own != noLabel && theirs != "" && theirs != own {
		return nil, fmt.Errorf("it is to be uninstalled, but belongs to the stack %s", theirs)
	}
	p := plan.Preview{
		Name: request.Name, Namespace: request.Namespace, ManagedBy: record.Release.Tool, Action: release.Uninstall, Changed: true,
		Revision: record.Revision.Number, Package: record.Revision.Package, Hooks: []plan.Hook{}, HookChanges: []plan.Resource{},
	}
	request.DryRun, request.Adopt = deploy.ClientDryRun, true
	d.Observer = inspect.Silent{}
	result, err := d.Uninstall(ctx, request.Target, request.Options)
	if err != nil {
		return nil, err
	}
	for _, o := range result.Objects {
		p.Resources = append(p.Resources, plan.Resource{Ref: o.Ref, Action: o.Action, Reason: o.Reason})
		if o.Action == plan.Delete {
			p.Summary.Destroy++
			p.Gated = p.Gated || request.Drift.FailOn.Covers(o.Ref)
		}
	}
	return &deploy.Planned{Preview: p, Outdated: result.OutdatedBy != nil}, nil
}
