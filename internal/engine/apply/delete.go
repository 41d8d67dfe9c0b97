package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

// Delete removes the objects of the steps that delete, in the reverse order of applying.
// It returns a reason for each of them that is still there.
//
// It goes on after a failure, unless a later deletion could then do harm. It waits
// for an object to be gone only where another must outlive it.
func (a *Applier) Delete(ctx context.Context, steps plan.Plan) (kept map[object.ID]string, err error) {
	d := &deletion{Applier: a, kept: map[object.ID]string{}}
	stages := steps.Only(plan.Delete).Stages()
	for n, stage := range slices.Backward(stages) {
		remaining := slices.Concat(stages[:n]...)
		mayContinue, err := d.stage(ctx, stage, remaining)
		if err != nil {
			return d.kept, err
		}
		if !mayContinue {
			for _, step := range remaining {
				d.kept[step.Ref.ID()] = "an object that must be deleted before it still exists"
			}
			break
		}
	}
	return d.kept, cmp.Or(context.Cause(ctx), errors.Join(d.failures...))
}

// deletion is the progress of one call of Delete.
type deletion struct {
	*Applier
	// kept has a reason for each object that is not deleted after all.
	kept     map[object.ID]string
	failures []error
}

// stage deletes the objects of one stage at once, and reports whether it is safe to
// go on with the remaining ones. It returns only the errors after which no request can succeed.
func (d *deletion) stage(ctx context.Context, steps, remaining plan.Plan) (mayContinue bool, err error) {
	steps = steps.Keeping(d.kept).Only(plan.Delete)
	reasons, errs := make([]string, len(steps)), make([]error, len(steps))
	err = parallel.Each(steps, func(i int, step *plan.Step) error {
		reasons[i], errs[i] = d.delete(ctx, step)
		if kube.Fatal(errs[i]) {
			return errs[i]
		}
		return nil
	})
	if err != nil {
		return false, err
	}

	var awaited []object.Object
	blocked := false
	for i, step := range steps {
		mustGoFirst := slices.ContainsFunc(remaining, func(later *plan.Step) bool { return later.MustOutlive(step) })
		switch {
		case reasons[i] != "":
			d.kept[step.Ref.ID()] = reasons[i]
			maps.Copy(d.kept, slices.Concat(d.Run, remaining).NeededBy(step))
		case errs[i] != nil:
			d.kept[step.Ref.ID()] = "it could not be deleted: " + errs[i].Error()
			d.failures = append(d.failures, fmt.Errorf("delete %s: %w", step.Ref, errs[i]))
			// Data that stays by accident still needs its Secrets and its volume, which go in later stages.
			if mustGoFirst || step.Stateful() {
				blocked = true
			}
		case mustGoFirst:
			awaited = append(awaited, step.Running)
		}
	}
	if blocked {
		return false, nil
	}
	if err := ready.Gone(ctx, d.Client, awaited, d.Wait); err != nil {
		d.failures = append(d.failures, err)
		return false, nil
	}
	return true, nil
}

// DeleteEarly deletes objects early, because they are in the way of a write, and waits until they are gone.
// It adds each to results, so that an undo knows of it, and skips those that results has already.
func (a *Applier) DeleteEarly(ctx context.Context, steps plan.Plan, results map[object.ID]Written) error {
	for _, step := range steps {
		if _, done := results[step.Ref.ID()]; done {
			continue
		}
		results[step.Ref.ID()] = Written{}
		if _, err := a.deleteAndWait(ctx, step); err != nil {
			return fmt.Errorf("delete %s, which is in the way: %w", step.Ref, err)
		}
	}
	return nil
}

// deleteToReplace fails if the object must stay after all, since no new one can then take its place.
func (a *Applier) deleteToReplace(ctx context.Context, step *plan.Step) error {
	reasonToKeep, err := a.deleteAndWait(ctx, step)
	if reasonToKeep != "" {
		return fmt.Errorf("%s cannot be replaced: %s", step.Ref, reasonToKeep)
	}
	return err
}

func (a *Applier) deleteAndWait(ctx context.Context, step *plan.Step) (reasonToKeep string, err error) {
	reasonToKeep, err = a.delete(ctx, step)
	if reasonToKeep != "" || err != nil {
		return reasonToKeep, err
	}
	return "", ready.Gone(ctx, a.Client, []object.Object{step.Running}, a.Wait)
}

// delete deletes one object. If someone has written it since the plan was made,
// the step decides again, and delete may leave the object and return the reason.
func (a *Applier) delete(ctx context.Context, step *plan.Step) (reasonToKeep string, err error) {
	if object.StatefulSet.Is(step.Running) && !step.DeletesPVCs {
		if err := a.detachPVCs(ctx, step); err != nil {
			return "", fmt.Errorf("detach its PVCs: %w", err)
		}
	}
	_, err = a.Client.Delete(ctx, step.Running, func(now object.Object) bool {
		reasonToKeep = step.ReasonToKeep(now)
		return reasonToKeep == ""
	})
	return reasonToKeep, err
}
