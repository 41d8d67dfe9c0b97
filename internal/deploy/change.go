package deploy

import (
	"context"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// change is a revision in the making.
type change struct {
	*rollout
	// oldHooks are the objects of earlier revisions' hooks that are still there.
	oldHooks []release.Holding
	// pendingRequired are the required releases that a dry run has found absent or outdated.
	pendingRequired []string
	// expected is what a saved plan showed, or nil.
	expected map[string]string
	// newNamespace says that the release's namespace has yet to be created.
	newNamespace bool
	// skipped is what a rollback cannot take back.
	skipped []*apply.Refusal

	before snapshot
	// uncompared is what a render with stand-ins cannot tell.
	uncompared release.Uncompared
}

// snapshot is what was running before the first hook, for an undo to return to.
type snapshot struct {
	objects, hooks []object.Object
	// bystanders are none of the run's business, but a hook may delete them: kept objects, and earlier hooks'.
	bystanders []object.Object
}

// newDeployment begins an install or, of a release that is deployed, an upgrade.
func (r *run) newDeployment(h *history, pkg release.Package, content release.Content, options Options) *change {
	action := release.Install
	if h.isDeployed() {
		action = release.Upgrade
	}
	return &change{rollout: r.begin(action, h, pkg, options).rollOut(content)}
}

// planner is plan.Make for a new revision, or plan.Repair within the deployed one.
type planner func(plan.Situation) (plan.Plan, error)

// decide plans how to get from the deployed revision, and whatever later runs left, to the content.
func (c *change) decide(ctx context.Context, makePlan planner) error {
	situation, err := c.readSituation(ctx)
	if err != nil {
		return err
	}
	views := slices.Collect(maps.Values(situation.Views))
	if err := inspect.CheckCurrent(c.history.Owner, views); err != nil && !c.options.TakeOwnership {
		return err
	}
	c.WarnEach(situation.Drift.PrefixWarnings(views))
	for _, held := range c.oldHooks {
		if running := situation.Views[held.ID()].Running; running.Exists() {
			c.before.bystanders = append(c.before.bystanders, running)
		}
	}
	c.steps, err = makePlan(situation)
	c.LearnOwners(ctx, c.steps.Where(func(s *plan.Step) bool { return s.Adopts }).Running()...)
	for _, step := range c.steps.Only(plan.None) {
		if step.Reason != "" {
			c.Warn("%s from crds/ is left as it is: %s", step.Ref, step.Reason)
		}
	}
	return err
}

// readSituation also notes which objects of earlier hooks are still there.
func (c *change) readSituation(ctx context.Context) (plan.Situation, error) {
	hooks := c.history.heldHooks()
	situation, err := c.situation(ctx, c.content, c.history.heldObjects(), refsOf(hooks)...)
	c.oldHooks = slices.DeleteFunc(hooks, func(held release.Holding) bool {
		v := situation.Views[held.ID()]
		return !v.Running.Exists() && v.Unreadable == nil
	})
	return situation, err
}
