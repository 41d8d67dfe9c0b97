package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/ready"
	"hull.dev/hull/internal/release"
)

func (c *change) hooksOf(phases ...string) []release.Hook {
	return slices.DeleteFunc(slices.Clone(c.content.Hooks), func(hook release.Hook) bool {
		return c.options.NoHooks || !slices.ContainsFunc(phases, func(phase string) bool { return slices.Contains(hook.Phases, phase) })
	})
}

func (c *change) hookObjects(phases ...string) []object.Object {
	return (&release.Content{Hooks: c.hooksOf(phases...)}).HookObjects()
}

// hookSteps plans to create a hook's objects, in place of what its last run left.
func (c *change) hookSteps(ctx context.Context, objects []object.Object) (plan.Plan, error) {
	s, err := c.survey(ctx, c.history.Tool, objects)
	if err != nil {
		return nil, err
	}
	views := s.views(object.Refs(objects), &release.Record{}, nil)
	for id, v := range views {
		// What Helm's own run of the hook left names no owner.
		if _, marked := v.Running.Owner(); !marked && v.Running.Annotation("helm.sh/hook") != "" {
			v.Running = c.history.Mark(v.Running)
		}
		if v.Running.Terminating() { // Replacing it waits until it is gone.
			v.Running = v.Running.Set(nil, "metadata", "deletionTimestamp")
		}
		views[id] = v
	}
	steps, err := plan.Make(plan.Situation{Owner: c.history.Owner, Objects: objects, Views: views, Rewrite: true, TakeOwnership: c.options.TakeOwnership})
	for _, step := range steps.Only(plan.Update) {
		if c.disposable(step) {
			step.Action = plan.Replace
		}
	}
	return steps, err
}

// disposable reports whether a hook may delete its object. Some charts have the same one among their templates.
func (c *change) disposable(step *plan.Step) bool {
	return step.Replaceable() && !slices.ContainsFunc(c.steps, func(own *plan.Step) bool { return own.Package.Exists() && own.Ref.ID() == step.Ref.ID() })
}

// runHooks runs the hooks of a phase, one after another. What one leaves is
// there for the next, so delete policies take effect at the end.
func (c *change) runHooks(ctx context.Context, client *kube.Client, phase string) error {
	var spent plan.Plan
	var failure error
	for _, hook := range c.hooksOf(phase) {
		c.note("Running the %s hook %s.", phase, hook.Name)
		created, err := c.runHook(ctx, client, hook)
		policy := "hook-succeeded"
		if err != nil {
			policy, failure = "hook-failed", fmt.Errorf("the %s hook %s failed: %w", phase, hook.Name, err)
		}
		if slices.Contains(hook.DeletePolicies, policy) {
			spent = append(spent, created...)
		}
		if err != nil {
			break
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return cmp.Or(failure, c.applier(client).Delete(ctx, spent, false))
}

// runHook creates a hook's objects and waits for its Jobs and Pods to end. It
// returns the steps that would delete them again.
func (c *change) runHook(ctx context.Context, client *kube.Client, hook release.Hook) (plan.Plan, error) {
	steps, err := c.hookSteps(ctx, hook.Objects)
	if err != nil {
		return nil, err
	}
	applier := c.applier(client)
	written, err := applier.Write(ctx, steps)
	var created []object.Object
	for _, step := range steps {
		if step.Running, step.Action = written[step.Ref.ID()].Answer, plan.None; step.Running.Exists() {
			created = append(created, step.Running)
		}
		if step.Running.Exists() && c.disposable(step) {
			step.Action = plan.Delete
		}
	}
	if err == nil {
		err = ready.Wait(ctx, client, created, c.hookWait(applier, hook))
	}
	return steps, err
}

// hookWait gives a hook with no timeout of its own that of the run.
func (c *change) hookWait(applier *apply.Applier, hook release.Hook) ready.Options {
	wait := applier.Wait
	wait.Goal = ready.Finished
	wait.Timeout = cmp.Or(time.Duration(hook.TimeoutSeconds*float64(time.Second)), wait.Timeout)
	wait.Timeout = min(wait.Timeout, cmp.Or(c.options.HookTimeout, wait.Timeout))
	return wait
}
