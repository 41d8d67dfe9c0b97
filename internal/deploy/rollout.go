package deploy

import (
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// rollout is a job that brings the cluster to some content.
type rollout struct {
	*job
	content release.Content
	steps   plan.Plan

	// touched are the objects that it has written or deleted, or tried to.
	touched map[object.ID]bool
	// written is what came of writing the release's own objects. It is nil until they are.
	written map[object.ID]apply.Written
	// programsRan says that a hook's Job or Pod was created.
	programsRan bool
}

func (c *job) rollOut(content release.Content) *rollout {
	return &rollout{job: c, content: content, touched: map[object.ID]bool{}}
}

func (c *rollout) applier(client *kube.Client) *apply.Applier { return c.newApplier(client, c.steps) }

func (c *rollout) touch(written map[object.ID]apply.Written) {
	for id := range written {
		c.touched[id] = true
	}
}

// writer is an Applier's Write, which stops at a failure, or its WriteAll, which does not.
type writer func(context.Context, plan.Plan) (map[object.ID]apply.Written, error)

// write applies the release's own objects, once no autoscaler that is leaving can have the last word.
func (c *rollout) write(ctx context.Context, applier *apply.Applier, how writer) error {
	cleared := map[object.ID]apply.Written{}
	err := applier.Clear(ctx, c.steps.Autoscalers(), cleared)
	if c.touch(cleared); err != nil {
		return err
	}
	c.written, err = how(ctx, c.steps.Where((*plan.Step).Own))
	c.touch(c.written)
	return errors.Join(err, c.replaceStuckPods(ctx, applier.Client))
}

// remove carries out the deletions among some of the change's steps, and waits for them unless the options say not to.
func (c *rollout) remove(ctx context.Context, client *kube.Client, steps plan.Plan) error {
	applier := c.applier(client.Cascading(c.options.Cascade))
	kept, err := applier.Delete(ctx, steps)
	c.steps = c.steps.Keeping(kept)
	if err != nil || !c.options.Wait {
		return err
	}
	return ready.Gone(ctx, client, steps.Keeping(kept).Only(plan.Delete).Running(), applier.Wait)
}

// ownNamespace returns the step for the release's namespace, if the package holds it.
func (c *rollout) ownNamespace() plan.Plan {
	return c.steps.Where(func(s *plan.Step) bool { return s.Ref == c.namespaceRef() })
}

// replaceImmutable plans to replace what cannot be changed in place, if that was asked for. It returns the other refusals.
func (c *rollout) replaceImmutable(refusals []*apply.Refusal) []*apply.Refusal {
	if !c.options.ForceReplace {
		return refusals
	}
	objections := map[object.ID]plan.Objection{}
	for _, r := range refusals {
		objections[r.Step.Ref.ID()] = r.Objection
	}
	c.steps = c.steps.Replacing(objections)
	return slices.DeleteFunc(refusals, func(r *apply.Refusal) bool {
		return r.Objection.Cause == plan.Immutable && c.steps.Find(r.Step.Ref.ID()).Action == plan.Replace
	})
}

// standing returns the refusals that nothing in the run may lift. The others are judged again at their turn.
func (c *rollout) standing(outlook plan.Outlook, refusals []*apply.Refusal) []*apply.Refusal {
	return slices.DeleteFunc(refusals, func(r *apply.Refusal) bool {
		if (plan.Outlook{Steps: outlook.Steps}).Remedy(r.Step, r.Objection) == plan.AtItsTurn {
			return true
		}
		lifted := outlook.Remedy(r.Step, r.Objection) != plan.NoRemedy
		if lifted {
			c.Warn("the server refuses this now, and is asked again after the hooks and earlier writes: %v", r)
		}
		return lifted
	})
}
