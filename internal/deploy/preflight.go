package deploy

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// preflight finds out whatever can be known to fail, before the first write.
func (c *change) preflight(ctx context.Context) ([]*apply.Refusal, error) {
	if err := c.checkNamespace(ctx); err != nil {
		return nil, err
	}
	hooks, err := c.planHook(ctx, c.hookSituation(c.hookObjects(c.phases()...)))
	if err != nil || c.options.DryRun == ClientDryRun {
		return nil, err
	}
	c.before.hooks = hooks.Found

	var own, ofHooks apply.Verdicts
	applier := c.applier(c.Client)
	err = parallel.All(
		func() (err error) {
			own, err = applier.Check(ctx, c.steps)
			return err
		},
		func() (err error) {
			ofHooks, err = applier.Check(ctx, hooks.Plan)
			return err
		})
	if err != nil {
		return nil, err
	}

	outlook := plan.Outlook{Steps: slices.Concat(c.steps, hooks.Plan), Programs: programsOf(c.hookObjects(c.phases()[0]))}
	for _, o := range c.options.Ahead {
		outlook.Steps = append(outlook.Steps, &plan.Step{Action: plan.Create, Ref: o.Ref(), Views: drift.Views{Package: o}, Shared: true})
	}
	if c.newNamespace {
		outlook.Steps = slices.Insert(outlook.Steps, 0, &plan.Step{Action: plan.Create, Ref: c.namespaceRef()})
	}
	refusals := c.standing(outlook, slices.Concat(c.replaceImmutable(own.Refusals), ofHooks.Refusals))

	// A missing permission is the better explanation of a refusal.
	needs := c.needs(slices.Concat(unvetted(c.steps, own), unvetted(hooks.Plan, ofHooks)))
	if err := apply.CheckPermissions(ctx, c.Client, needs); err != nil {
		return nil, err
	}
	return c.skipForRollback(refusals), nil
}

func programsOf(objects []object.Object) []object.Object {
	return slices.DeleteFunc(objects, func(o object.Object) bool { return !o.RunsToEnd() })
}

func unvetted(steps plan.Plan, verdicts apply.Verdicts) plan.Plan {
	return steps.Where(func(s *plan.Step) bool { return !verdicts.Vetted[s.Ref.ID()] || s.Action == plan.Replace })
}

// skipForRollback has a rollback go on without what cannot go back, unless that leaves it nothing to do.
func (c *change) skipForRollback(refusals []*apply.Refusal) []*apply.Refusal {
	reasons := map[object.ID]string{}
	for _, r := range refusals {
		reasons[r.Step.Ref.ID()] = "it cannot go back"
	}
	skipping := c.steps.Skipping(reasons)
	allOwn := len(skipping.Where((*plan.Step).Skipped)) >= len(reasons)
	if c.action != release.Rollback || len(refusals) == 0 || !allOwn || skipping.Idle() {
		return refusals
	}
	c.steps = skipping
	c.skipped = append(c.skipped, refusals...)
	return nil
}

// replan reads and plans again after the pre hooks, which delete and scale things and count on the run to bring them back.
func (c *change) replan(ctx context.Context) error {
	own := object.Refs(c.content.Objects)
	readings, err := c.Client.Read(ctx, own, c.history.Tool.Selector())
	if err != nil {
		return err
	}
	var going []object.Object
	for _, reading := range readings {
		if reading.Object.Terminating() {
			going = append(going, reading.Object)
		}
	}
	if err := ready.Gone(ctx, c.Client, going, c.waitOptions()); err != nil {
		return err
	}
	situation, err := c.readSituation(ctx)
	if err != nil {
		return err
	}
	now, err := plan.Make(situation)
	if err != nil {
		return err
	}
	c.steps = c.steps.WritingAs(now)
	c.skipped = nil
	verdicts, err := c.applier(c.Client).Check(ctx, c.steps.Where((*plan.Step).Own))
	if err != nil {
		return err
	}
	return apply.Join(c.skipForRollback(c.standing(plan.Outlook{Steps: c.steps}, c.replaceImmutable(verdicts.Refusals))))
}

func (c *change) checkNamespace(ctx context.Context) error {
	if c.history.Stored() {
		return nil
	}
	namespace, err := c.Client.Get(ctx, c.namespaceRef())
	if apierrors.IsForbidden(err) { // An account with a Role in the namespace cannot see it.
		return nil
	}
	if err != nil || namespace.Exists() {
		return err
	}
	c.newNamespace = true
	if c.options.CreateNamespace || len(c.ownNamespace()) > 0 || slices.Contains(object.Refs(c.options.Ahead), c.namespaceRef()) {
		return nil
	}
	if c.options.DryRun == "" {
		return &inspect.NoNamespaceError{Namespace: c.history.Namespace}
	}
	c.Advise(inspect.AbsentNamespace, "namespace %s does not exist yet", c.history.Namespace)
	return nil
}

// createNamespace comes before the lock, which lives in the namespace.
func (c *change) createNamespace(ctx context.Context) error {
	if own := c.ownNamespace(); len(own) > 0 {
		_, err := c.applier(c.Client).Write(ctx, own)
		return err
	}
	// Helm sets this label, and charts select by it.
	namespace := c.namespaceRef().Object().SetText(c.history.Namespace, "metadata", "labels", "name")
	_, err := c.Client.Create(ctx, namespace, kube.WriteOptions{Manager: object.Hull})
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("create namespace %s: %w", c.history.Namespace, err)
	}
	return nil
}
