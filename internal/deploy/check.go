package deploy

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// Check asks the API server whether it would accept the change, with a dry run of each write and a review of
// the caller's permissions. It writes nothing.
//
// The writes that the server refuses come back in Change.Refusals, and not as the error. With --force-replace, an
// update of an immutable field becomes a replacement. The Change is usable even with an error, so that a plan can be
// shown to someone who may only read.
func Check(ctx context.Context, r *Run, c Change) (Change, error) {
	c, _, err := checkWithResults(ctx, r, c)
	return c, err
}

// checkWithResults is [Check], and also returns what the server said of each object, including the refusals that the run may lift.
func checkWithResults(ctx context.Context, r *Run, c Change) (_ Change, ofObjects apply.DryRunResults, err error) {
	if c.CreatesNamespace, err = checkNamespace(ctx, r, c); err != nil {
		return c, ofObjects, err
	}
	hooks, err := planHook(ctx, r, c, c.hookSituation(c.hookObjects(c.prePhase(), c.postPhase())))
	if err != nil || c.Options.DryRun == ClientDryRun {
		return c, ofObjects, err
	}
	c.before.hooks = hooks.Found

	var ofHooks apply.DryRunResults
	applier := r.applier(c, c.Steps)
	err = parallel.All(
		func() (err error) {
			ofObjects, err = applier.Check(ctx, c.Steps)
			return err
		},
		func() (err error) {
			ofHooks, err = applier.Check(ctx, hooks.Plan)
			return err
		})
	if err != nil {
		return c, ofObjects, err
	}

	ahead := c.runAhead(hooks.Plan)
	steps, refusals := forceReplace(c, c.Steps, ofObjects.Refusals)
	c.Steps = steps
	refusals = fatalRefusals(r, ahead, slices.Concat(refusals, ofHooks.Refusals))

	// Permissions come first, since a missing one explains a refusal better than the server's message does.
	unproven := slices.Concat(withUnprovenPermission(c.Steps, ofObjects), withUnprovenPermission(hooks.Plan, ofHooks))
	if err := checkPermissions(ctx, r, c, unproven); err != nil {
		return c, ofObjects, err
	}

	if skipping, ok := skipForRollback(c.Action, c.Steps, refusals); ok {
		c.Steps, c.Skipped = skipping, refusals
	} else {
		c.Refusals = refusals
	}
	return c, ofObjects, nil
}

// runAhead lists all that the run will write. The server may accept a write after some of that, though it refuses the dry run now.
func (c Change) runAhead(hookSteps plan.Plan) plan.RunAhead {
	var steps plan.Plan
	if c.CreatesNamespace {
		steps = append(steps, &plan.Step{Action: plan.Create, Ref: c.namespaceRef()})
	}
	steps = slices.Concat(steps, c.Steps, hookSteps)
	for _, o := range c.Options.Ahead {
		steps = append(steps, &plan.Step{Action: plan.Create, Ref: o.Ref(), Views: drift.Views{Package: o}, Shared: true})
	}
	jobsAndPods := slices.DeleteFunc(c.hookObjects(c.prePhase()), func(o object.Object) bool { return !o.RunsToEnd() })
	return plan.RunAhead{Steps: steps, HookPods: jobsAndPods}
}

// forceReplace turns each update of an immutable field into a replacement, if --force-replace was given and
// the object may be deleted. It returns the new steps, and the refusals that are left.
func forceReplace(c Change, steps plan.Plan, refusals []*apply.Refusal) (plan.Plan, []*apply.Refusal) {
	if !c.Options.ForceReplace {
		return steps, refusals
	}
	causes := map[object.ID]plan.ServerError{}
	for _, refusal := range refusals {
		causes[refusal.Step.Ref.ID()] = refusal.ServerError
	}
	steps = steps.Replacing(causes)
	isReplaced := func(refusal *apply.Refusal) bool {
		return refusal.ServerError.Cause == plan.Immutable && steps.Find(refusal.Step.Ref.ID()).Action == plan.Replace
	}
	return steps, slices.DeleteFunc(slices.Clone(refusals), isReplaced)
}

// fatalRefusals drops the dry-run errors that an earlier step or hook of this run could fix, and returns the rest.
// The dropped writes are tried at their turn. It warns where that is only a hope.
func fatalRefusals(r *Run, ahead plan.RunAhead, refusals []*apply.Refusal) []*apply.Refusal {
	stepsAlone := plan.RunAhead{Steps: ahead.Steps}
	var fatal []*apply.Refusal
	for _, refusal := range refusals {
		if stepsAlone.Remedy(refusal.Step, refusal.ServerError) == plan.RetryInStage {
			continue
		}
		if ahead.Remedy(refusal.Step, refusal.ServerError) == plan.NoRemedy {
			fatal = append(fatal, refusal)
			continue
		}
		r.Warn("the server refuses this now, and is asked again after the hooks and earlier writes: %v", refusal)
	}
	return fatal
}

// skipForRollback returns the steps without the refused ones, so that a rollback restores what it can: a PVC that has
// grown cannot shrink. It reports false for any other action, if a hook is refused, or if nothing would be left to do.
func skipForRollback(action release.Action, steps plan.Plan, refusals []*apply.Refusal) (plan.Plan, bool) {
	if action != release.Rollback || len(refusals) == 0 {
		return nil, false
	}
	reasons := map[object.ID]string{}
	for _, refusal := range refusals {
		reasons[refusal.Step.Ref.ID()] = "it cannot be rolled back"
	}
	skipping := steps.Skipping(reasons)
	hookRefused := len(skipping.Where((*plan.Step).Skipped)) < len(reasons)
	if hookRefused || skipping.Idle() {
		return nil, false
	}
	return skipping, true
}

// warnOfOverwrites tells the user of each hand edit that the change will undo.
func warnOfOverwrites(r *Run, c Change) {
	var p plan.Preview
	deployed := c.Steps.Where(func(s *plan.Step) bool { return !s.Shared && s.State.Exists() })
	p.Describe(deployed, r.driftOptions(c), nil, noSources)
	for _, resource := range p.Resources {
		for _, field := range resource.Fields {
			switch {
			case field.Overrides != nil:
				r.Warn("the package changes %s: %s, which overrides %s", resource.Ref, field.Path, field.Overrides)
			case field.ChangedBy != nil:
				r.Warn("overwriting a change by %s to %s: %s", field.ChangedBy.Manager, resource.Ref, field.Path)
			// After a run that did not finish, a change with no known author may be that run's own.
			case field.Overwrites && !c.History.Unfinished():
				r.Warn("overwriting a change to %s: %s", resource.Ref, field.Path)
			}
		}
	}
}
