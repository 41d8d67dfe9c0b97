package deploy

import (
	"cmp"
	"context"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// awaitReady waits until the steps' objects are ready, unless the options say not to wait. Its two parts share one timeout.
// The caller ends its run with [checkOperators], which says what has become of the second part.
func awaitReady(ctx context.Context, r *Run, c Change, j *Journal, steps plan.Plan) error {
	start := time.Now()
	if err := awaitRequired(ctx, r, c, j, steps); err != nil {
		return err
	}
	return awaitOperators(ctx, r, c, j, c.Options.Timeout-time.Since(start))
}

// awaitRequired waits for the standard check and the user's own rules, and fails if an object does not pass them in time.
// Meanwhile it deletes what keeps the pods from starting; see [unblockPods].
func awaitRequired(ctx context.Context, r *Run, c Change, j *Journal, steps plan.Plan) error {
	var objects []object.Object
	for _, step := range steps {
		o := cmp.Or(j.answer(step), step.Running)
		if !o.Exists() || !needsWait(step) {
			continue
		}
		if step.Writes() && o.Paused() {
			r.Warn("%s was paused by hand, and rolls nothing out until it is resumed", step.Ref)
		}
		objects = append(objects, o)
	}
	if !c.Options.Wait {
		return nil
	}
	options := r.waitOptions(c)
	if c.Options.WaitForJobs {
		options.Goal = ready.JobsFinished
	}
	if j.Written != nil {
		options.OnPending = unblockPods(r, c, r.applier(c, j.Steps), j)
	}
	return waitWithLogs(ctx, r, c, objects, options)
}

// needsWait is false for a workload that its own manifest pauses, and for a finished Job that its TTL has deleted.
func needsWait(step *plan.Step) bool {
	if step.Package.Paused() {
		return false
	}
	return step.Writes() || !step.Expired()
}

// unblockPods returns what a wait calls, again and again, with the objects that are not ready. It helps the pods that can never
// start by themselves: those of a stuck StatefulSet, and those that need the quota, port or volume of a workload that is to be pruned.
func unblockPods(r *Run, c Change, applier *apply.Applier, j *Journal) func(context.Context, []object.Object) error {
	deleted := map[object.ID]apply.Written{}
	return func(ctx context.Context, notReady []object.Object) error {
		defer j.touch(deleted)
		oldWorkloads := j.Steps.Only(plan.Delete).Where(func(s *plan.Step) bool {
			return s.Running.PodSpec() != nil && !j.Touched[s.Ref.ID()]
		})
		for _, o := range notReady {
			if object.StatefulSet.Is(o) && mayDeletePods(c, j, o) {
				deleteStuckPods(ctx, r, o)
			}
			if len(oldWorkloads) == 0 || o.PodSpec() == nil {
				continue
			}
			why := ready.Explain(ctx, r.Client, o, ready.Health{}).Message
			blocking := oldWorkloads.Blocking(o, why)
			for _, step := range blocking {
				r.Note("Deleting %s now, since %s needs its place.", step.Ref, o.Ref())
			}
			if err := applier.DeleteEarly(ctx, blocking, deleted); err != nil {
				return err
			}
		}
		return nil
	}
}

// replaceStuckPods deletes the stuck pods of each StatefulSet that was not ready, and has just been updated.
// It does so even in a run that does not wait.
func replaceStuckPods(ctx context.Context, r *Run, c Change, j *Journal) error {
	return parallel.Each(j.Steps.Only(plan.Update), func(_ int, step *plan.Step) error {
		set := j.answer(step)
		if !object.StatefulSet.Is(set) || set.UpdatesOnDelete() {
			return nil
		}
		if ready.IsUp(step.Running) || !mayDeletePods(c, j, set) {
			return nil
		}
		set, err := ready.Observed(ctx, r.Client, set)
		if err == nil && set.Exists() {
			deleteStuckPods(ctx, r, set)
		}
		return context.Cause(ctx)
	})
}

// mayDeletePods reports whether a run may delete a StatefulSet's stuck pods. A reconcile may only to roll out a template that it wrote.
func mayDeletePods(c Change, j *Journal, set object.Object) bool {
	if c.Action != release.Reconcile {
		return true
	}
	step, written := j.Steps.Find(set.ID()), j.Written[set.ID()].Answer
	if step == nil || !written.Exists() {
		return written.Exists() // It was restarted, or not written at all.
	}
	return !document.Equal(written.Get("spec", "template"), step.Running.Get("spec", "template"))
}

// deleteStuckPods deletes the set's pods that are not ready, and run an old template. The StatefulSet controller waits for
// such a pod to become ready before it replaces it, so a fix never rolls out: https://github.com/kubernetes/kubernetes/issues/67250
func deleteStuckPods(ctx context.Context, r *Run, set object.Object) {
	stillStuck := func(pod object.Object) bool { return len(ready.StuckPods(set, []object.Object{pod}, time.Now())) > 0 }
	pods, _ := ready.PodsOf(ctx, r.Client, set) // Who may not list them cannot delete them either.
	for _, pod := range ready.StuckPods(set, pods, time.Now()) {
		spared, err := r.Client.Delete(ctx, pod, stillStuck)
		if err != nil {
			r.Warn("%s is stuck on a template that %s has left, and could not be deleted: %v", pod.Ref(), set.Ref(), err)
		} else if !spared {
			r.Note("Deleted %s, which was stuck on a template that %s has left.", pod.Ref(), set.Ref())
		}
	}
}
