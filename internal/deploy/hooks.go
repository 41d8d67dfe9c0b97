package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// HookError is a hook that failed.
type HookError struct {
	Phase, Name string
	Err         error
}

func (e *HookError) Error() string {
	return fmt.Sprintf("the %s hook %s failed: %v", e.Phase, e.Name, e.Err)
}

func (e *HookError) Unwrap() error { return e.Err }

// phases returns the pre and the post phase of the action.
func (c *rollout) phases() []string {
	return []string{"pre-" + string(c.action), "post-" + string(c.action)}
}

func (c *rollout) hooksOf(phases ...string) []release.Hook {
	return slices.DeleteFunc(slices.Clone(c.content.Hooks), func(hook release.Hook) bool {
		return c.options.NoHooks || !slices.ContainsFunc(phases, func(phase string) bool { return slices.Contains(hook.Phases, phase) })
	})
}

func (c *rollout) hookObjects(phases ...string) []object.Object {
	return (&release.Content{Hooks: c.hooksOf(phases...)}).HookObjects()
}

func (c *rollout) hookSituation(objects []object.Object) plan.HookSituation {
	s := plan.HookSituation{Owner: c.history.Owner, Objects: objects, TakeOwnership: c.options.TakeOwnership}
	if c.action != release.Uninstall {
		s.Regular = c.content.Objects
	}
	return s
}

// planHook reads a hook's objects, and plans to create them.
func (c *rollout) planHook(ctx context.Context, s plan.HookSituation) (plan.HookPlan, error) {
	found, err := c.ReadLive(ctx, c.history.Tool, s.Objects)
	if err != nil {
		return plan.HookPlan{}, err
	}
	s.Views = found.Views(object.Refs(s.Objects), &release.Record{}, nil)
	return plan.MakeHook(s)
}

// lookUpKinds gives an earlier hook, or an operator that has just started, a moment to register the kinds of a hook's objects.
func (c *rollout) lookUpKinds(ctx context.Context, objects []object.Object) ([]object.Object, error) {
	const patience = 10 * time.Second
	for start := time.Now(); ; {
		placed := slices.Clone(objects)
		err := c.Place(ctx, placed, c.history.Namespace, refuseUnresolved)
		if !isGone(err) || time.Since(start) > min(patience, c.options.Timeout) {
			return placed, err
		}
		if err := kube.Sleep(ctx, patience/20); err != nil {
			return nil, err
		}
		c.Client.Forget()
	}
}

// runHooks runs the hooks of a phase, one after another. What one leaves is
// there for the next, so delete policies take effect at the end.
func (c *rollout) runHooks(ctx context.Context, client *kube.Client, phase string) error {
	var spent plan.Plan
	var failure error
	for _, hook := range c.hooksOf(phase) {
		c.Note("Running the %s hook %s.", phase, hook.Name)
		created, err := c.runHook(ctx, client, hook, c.hookSituation(hook.Objects))
		policy := "hook-succeeded"
		if err != nil {
			policy = "hook-failed"
			failure = &HookError{phase, hook.Name, err}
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
	_, err := c.applier(client).Delete(ctx, spent)
	return cmp.Or(failure, err)
}

// runHook creates a hook's objects and waits for its Jobs and Pods to end. It
// returns the steps that would delete them again.
func (c *rollout) runHook(ctx context.Context, client *kube.Client, hook release.Hook, s plan.HookSituation) (_ plan.Plan, err error) {
	if s.Objects, err = c.lookUpKinds(ctx, s.Objects); err != nil {
		return nil, err
	}
	steps, err := c.planHook(ctx, s)
	if err != nil {
		return nil, err
	}
	applier := c.applier(client)
	applier.Run = slices.Concat(c.steps, steps.Plan)
	written, err := applier.Write(ctx, steps.Plan)
	c.touch(written)
	var made []object.Object
	for _, step := range steps.Plan {
		if answer := written[step.Ref.ID()].Answer; answer.Exists() {
			made = append(made, answer)
			c.programsRan = c.programsRan || answer.RunsToEnd()
		}
	}
	if err == nil {
		err = ready.Wait(ctx, client, made, c.hookWait(applier, hook))
	}
	return steps.Cleanup(made), err
}

// hookWait gives a hook with no timeout of its own that of the run.
func (c *rollout) hookWait(applier *apply.Applier, hook release.Hook) ready.Options {
	wait := applier.Wait
	wait.Goal = ready.Finished
	if c.written != nil { // Before the new objects are written, the old ones are all there is.
		wait.Meanwhile = c.unblock(applier)
	}
	wait.Timeout = cmp.Or(time.Duration(hook.TimeoutSeconds*float64(time.Second)), wait.Timeout)
	wait.Timeout = min(wait.Timeout, cmp.Or(c.options.HookTimeout, wait.Timeout))
	return wait
}
