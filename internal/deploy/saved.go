package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
)

// This file saves a plan, and applies it later. stale.go has the checks that it must pass then.

// ErrRequiredAbsent refuses to save a plan that would have to install another release first.
var ErrRequiredAbsent = errors.New("a saved plan cannot install or change the releases that a package requires")

func savePlan(ctx context.Context, r *Run, c Change) (*SavedPlan, error) {
	if len(c.Required) > 0 {
		return nil, ErrRequiredAbsent
	}
	cluster, err := identifyCluster(ctx, r)
	o := c.Options
	saved := &SavedPlan{
		Format: PlanFormat, Cluster: cluster, Namespace: c.History.Namespace, Name: c.History.Name, Base: c.History.base(),
		Changed: !c.KeepsRevision, Package: c.Package, Content: c.Content, Shown: stepDigests(c.Steps, r.driftOptions(c)),
		CreateNamespace: o.CreateNamespace, TakeOwnership: o.TakeOwnership, ForceReplace: o.ForceReplace, DeleteData: o.DeleteData,
		Ignore: o.Drift.Ignore.Strings(), Policy: o.Drift.Policy.Text(), Health: r.deployer.Health.List(), Commit: commitOf(ctx, c),
	}
	saveBundle(r, c, saved)
	return saved, err
}

// Apply carries out a saved plan. It plans again from the saved content, and goes on only if that gives the same steps.
// It waits by the health rules that the plan was made with, unless the Deployer has some of its own.
func (d *Deployer) Apply(ctx context.Context, saved *SavedPlan, options Options) (*Result, error) {
	options.Saved = saved
	return withSavedChange(ctx, d, options, func(ctx context.Context, r *Run, c Change) (*Result, error) {
		if !c.KeepsRevision {
			return makeRevision(ctx, r, c)
		}
		if err := checkApproved(r, c); err != nil {
			return nil, err
		}
		return keepRevision(ctx, r, c)
	})
}

// planSaved is the plan of [Deployer.Apply]. Its Refusal says so if the steps are no longer those that were saved.
func (d *Deployer) planSaved(ctx context.Context, options Options) (*Planned, error) {
	return withSavedChange(ctx, d, options, func(ctx context.Context, r *Run, c Change) (*Planned, error) {
		c, _, err := checkPlan(ctx, r, c)
		if err != nil {
			return nil, err
		}
		planned := plannedOf(ctx, r, c, nil)
		planned.Refusal = cmp.Or(checkApproved(r, c), planned.Refusal)
		planned.Survey, err = surveyOf(ctx, r, c)
		return planned, err
	})
}

// withSavedChange proposes the change of options.Saved, and calls then with it.
func withSavedChange[T any](ctx context.Context, d *Deployer, options Options, then func(context.Context, *Run, Change) (*T, error),
) (*T, error) {
	saved := options.Saved
	options, err := withSavedOptions(options, saved)
	if err != nil {
		return nil, err
	}
	withRules := *d
	if len(d.Health.List()) == 0 {
		withRules.Health, err = ready.NewRules(saved.Health)
	}
	if err != nil {
		return nil, fmt.Errorf("the plan's policy: %w", err)
	}
	return performDespiteLoss(ctx, &withRules, func(ctx context.Context, r *Run) (*T, error) {
		c, err := proposeSaved(ctx, r, options)
		if err != nil {
			return nil, err
		}
		return then(ctx, r, c)
	})
}

func proposeSaved(ctx context.Context, r *Run, options Options) (Change, error) {
	saved := options.Saved
	saved.Content.Teach(r.Masker)
	if err := checkCluster(ctx, r, saved); err != nil {
		return Change{}, err
	}
	h, err := openToChange(ctx, r, inspect.Target{Namespace: saved.Namespace, Name: saved.Name}, options)
	if err != nil {
		return Change{}, err
	}
	if err := checkBase(h, saved); err != nil {
		return Change{}, err
	}

	c := withSavedBundle(installOrUpgrade(h, saved.Package, saved.Content, options), saved)
	c.KeepsRevision = !saved.Changed
	c.commit = saved.Commit
	r.Client.Expect(slices.Concat(options.Ahead, c.Content.HookObjects(), c.Content.CRDs, c.Content.Objects))
	if c.KeepsRevision {
		return planSteps(ctx, r, c, plan.Repair)
	}
	return planSteps(ctx, r, c, plan.Make)
}

// withSavedOptions takes the options that shape the steps from the plan, and leaves those about waiting to the caller.
func withSavedOptions(options Options, saved *SavedPlan) (_ Options, err error) {
	options.CreateNamespace = saved.CreateNamespace
	options.TakeOwnership = saved.TakeOwnership
	options.ForceReplace = saved.ForceReplace
	options.DeleteData = saved.DeleteData
	if options.Drift.Ignore, err = drift.ParseSelectors(saved.Ignore...); err != nil {
		return Options{}, err
	}
	policy, err := drift.ParsePolicy("the plan's policy", []byte(saved.Policy))
	if err != nil {
		return Options{}, err
	}
	options.Drift.Policy, _ = policy.On(time.Now())
	return options, nil
}
