package deploy

import (
	"cmp"
	"context"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

// await waits for the steps' objects, unless the options say not to. What the manifest itself pauses is not waited for.
func (c *rollout) await(ctx context.Context, client *kube.Client, steps plan.Plan) error {
	var objects []object.Object
	for _, step := range steps {
		o := cmp.Or(c.written[step.Ref.ID()].Answer, step.Running)
		if step.Writes() && o.Paused() && !step.Package.Paused() {
			c.Warn("%s was paused by hand, and rolls nothing out until it is resumed", step.Ref)
		}
		if o.Exists() && !step.Package.Paused() && (step.Writes() || !step.Expired()) {
			objects = append(objects, o)
		}
	}
	if !c.options.Wait {
		return nil
	}
	applier := c.applier(client)
	options := applier.Wait
	if c.options.WaitForJobs {
		options.Goal = ready.JobsFinished
	}
	if c.written != nil {
		options.Meanwhile = c.unblock(applier)
	}
	return ready.Wait(ctx, c.Client, objects, options)
}

// unblock returns what a wait does for the pods that cannot start without help.
func (c *rollout) unblock(applier *apply.Applier) func(context.Context, []object.Object) error {
	cleared := map[object.ID]apply.Written{}
	return func(ctx context.Context, pending []object.Object) error {
		defer c.touch(cleared)
		leaving := c.steps.Only(plan.Delete).Where(func(s *plan.Step) bool { return s.Running.PodSpec() != nil && !c.touched[s.Ref.ID()] })
		for _, o := range pending {
			if object.StatefulSet.Is(o) {
				c.deleteStuckPods(ctx, applier.Client, o)
			}
			if len(leaving) == 0 || o.PodSpec() == nil {
				continue
			}
			blocking := leaving.Blocking(o, ready.Explain(ctx, c.Client, o, ready.Health{}).Message)
			for _, step := range blocking {
				c.Note("Deleting %s now, since %s needs its place.", step.Ref, o.Ref())
			}
			if err := applier.Clear(ctx, blocking, cleared); err != nil {
				return err
			}
		}
		return nil
	}
}

// replaceStuckPods follows the write of a StatefulSet that was not up. It does not depend on a wait.
func (c *rollout) replaceStuckPods(ctx context.Context, client *kube.Client) error {
	return parallel.Each(c.steps.Only(plan.Update), func(_ int, step *plan.Step) error {
		set := c.written[step.Ref.ID()].Answer
		if !object.StatefulSet.Is(set) || set.UpdatesOnDelete() || ready.Judge(step.Running, ready.Started).State == ready.Ready {
			return nil
		}
		set, err := ready.Observed(ctx, client, set)
		if err == nil && set.Exists() {
			c.deleteStuckPods(ctx, client, set)
		}
		return context.Cause(ctx)
	})
}

func (c *rollout) deleteStuckPods(ctx context.Context, client *kube.Client, set object.Object) {
	stillStuck := func(pod object.Object) bool { return len(ready.StuckPods(set, []object.Object{pod}, time.Now())) > 0 }
	for _, pod := range ready.StuckPods(set, ready.PodsOf(ctx, client, set), time.Now()) {
		spared, err := client.Delete(ctx, pod, stillStuck)
		if err != nil {
			c.Warn("%s is stuck on a template that %s has left, and could not be deleted: %v", pod.Ref(), set.Ref(), err)
		} else if !spared {
			c.Note("Deleted %s, which was stuck on a template that %s has left.", pod.Ref(), set.Ref())
		}
	}
}
