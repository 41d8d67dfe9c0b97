package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"hull.dev/hull/internal/data/object"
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

func (c Change) prePhase() string  { return "pre-" + string(c.Action) }
func (c Change) postPhase() string { return "post-" + string(c.Action) }

// hooksOf returns the hooks that run in any of the phases. With --no-hooks there are none.
func (c Change) hooksOf(phases ...string) []release.Hook {
	if c.Options.NoHooks {
		return nil
	}
	var hooks []release.Hook
	for _, hook := range c.Content.Hooks {
		runsIn := func(phase string) bool { return slices.Contains(hook.Phases, phase) }
		if slices.ContainsFunc(phases, runsIn) {
			hooks = append(hooks, hook)
		}
	}
	return hooks
}

func (c Change) hookObjects(phases ...string) []object.Object {
	return release.ObjectsOf(c.hooksOf(phases...))
}

// hookSituation describes some hook objects for the planner. [planHook] adds what is running.
func (c Change) hookSituation(objects []object.Object) plan.HookSituation {
	s := plan.HookSituation{
		Owner: c.History.Owner, Objects: objects, TakeOwnership: c.Options.TakeOwnership, Arriving: c.Options.Handover.Arriving,
	}
	if c.Action != release.Uninstall {
		s.Regular = c.Content.Objects
	}
	return s
}

// planHook reads a hook's objects, and plans to create them.
func planHook(ctx context.Context, r *Run, c Change, s plan.HookSituation) (plan.HookPlan, error) {
	live, err := r.ReadLive(ctx, c.History.Tool, s.Objects)
	if err != nil {
		return plan.HookPlan{}, err
	}
	s.Views = live.Views(object.Refs(s.Objects), &release.Record{}, nil)
	return plan.MakeHook(s)
}

// runHooks runs the hooks of a phase one after another, and stops at the first that fails.
//
// Delete policies take effect only at the end of the phase, since one hook may need the ServiceAccount that another has made.
// Helm does the same: https://github.com/helm/helm/blob/v4.3.2/pkg/action/hooks.go#L151
func runHooks(ctx context.Context, r *Run, c Change, j *Journal, phase string) error {
	var cleanup plan.Plan
	var failure error
	for _, hook := range c.hooksOf(phase) {
		r.Note("Running the %s hook %s.", phase, hook.Name)
		deletions, err := runHook(ctx, r, c, j, hook, c.hookSituation(hook.Objects))
		policy := "hook-succeeded"
		if err != nil {
			policy = "hook-failed"
		}
		if slices.Contains(hook.DeletePolicies, policy) {
			cleanup = append(cleanup, deletions...)
		}
		if err != nil {
			failure = &HookError{phase, hook.Name, err}
			break
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	_, err := r.applier(c, j.Steps).Delete(ctx, cleanup)
	return cmp.Or(failure, err)
}

// runHook creates the objects of a hook or a test, and waits for its Jobs and Pods to end.
// It returns the steps that would delete them again, also if it fails.
func runHook(ctx context.Context, r *Run, c Change, j *Journal, hook release.Hook, s plan.HookSituation) (plan.Plan, error) {
	var err error
	if s.Objects, err = awaitKinds(ctx, r, c, s.Objects); err != nil {
		return nil, err
	}
	steps, err := planHook(ctx, r, c, s)
	if err != nil {
		return nil, err
	}

	applier := r.applier(c, slices.Concat(j.Steps, steps.Plan))
	written, err := applier.Write(ctx, steps.Plan)
	j.touch(written)
	var created []object.Object
	for _, step := range steps.Plan {
		if answer := written[step.Ref.ID()].Answer; answer.Exists() {
			created = append(created, answer)
		}
	}
	if slices.ContainsFunc(created, object.Object.RunsToEnd) {
		j.HookPodsRan = true
	}
	if err != nil {
		return steps.Cleanup(created), err
	}

	wait := r.waitOptions(c)
	wait.Goal = ready.Finished
	wait.Timeout = hookTimeout(hook, c.Options)
	if j.Written != nil { // Until the new objects are written, the old workloads must not be deleted to make room.
		wait.OnPending = unblockPods(r, c, applier, j)
	}
	err = waitWithLogs(ctx, r, c, created, wait)
	return steps.Cleanup(created), err
}

// hookTimeout is the hook's own timeout or else the run's, and at most --hook-timeout.
func hookTimeout(hook release.Hook, options Options) time.Duration {
	own := time.Duration(hook.TimeoutSeconds * float64(time.Second))
	timeout := cmp.Or(own, options.Timeout)
	if options.HookTimeout == 0 {
		return timeout
	}
	return min(timeout, options.HookTimeout)
}

// awaitKinds returns a hook's objects, each in the namespace that its kind needs.
// It gives an earlier hook, or an operator that has just started, a moment to register those kinds.
func awaitKinds(ctx context.Context, r *Run, c Change, objects []object.Object) ([]object.Object, error) {
	const (
		longestWait = 10 * time.Second
		pause       = 500 * time.Millisecond
	)
	deadline := time.Now().Add(min(longestWait, c.Options.Timeout))
	for {
		placed := slices.Clone(objects)
		err := r.Place(ctx, placed, c.History.Namespace, refuseUnknownKind)
		if !isUnknownKind(err) || time.Now().After(deadline) {
			return placed, err
		}
		if err := kube.Sleep(ctx, pause); err != nil {
			return nil, err
		}
		r.Client.Forget()
	}
}
