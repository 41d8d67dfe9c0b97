package apply

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

// Delete removes the objects of the steps that delete, in the reverse order of
// applying, and goes on after a failure. It returns why each that stays does.
//
// It waits for an object to be gone only where another must outlive it.
func (a *Applier) Delete(ctx context.Context, steps plan.Plan) (kept map[object.ID]string, err error) {
	kept = map[object.ID]string{}
	var failures []error
	stages := steps.Only(plan.Delete).Stages()
	for n, stage := range slices.Backward(stages) {
		stage = stage.Keeping(kept).Only(plan.Delete)
		spared, errs := make([]string, len(stage)), make([]error, len(stage))
		err := parallel.Each(stage, func(i int, step *plan.Step) error {
			if spared[i], errs[i] = a.delete(ctx, step); kube.Fatal(errs[i]) {
				return errs[i]
			}
			return nil
		})
		if err != nil {
			return kept, err
		}

		later := slices.Concat(stages[:n]...)
		var awaited []object.Object
		var holdsUp error
		for i, step := range stage {
			needed := slices.ContainsFunc(later, func(next *plan.Step) bool { return next.MustOutlive(step) })
			if spared[i] != "" {
				kept[step.Ref.ID()] = spared[i]
				maps.Copy(kept, slices.Concat(a.Run, later).NeededBy(step))
				continue
			}
			if errs[i] != nil {
				kept[step.Ref.ID()] = "it could not be deleted: " + errs[i].Error()
				failures = append(failures, fmt.Errorf("delete %s: %w", step.Ref, errs[i]))
			}
			switch {
			case errs[i] != nil && (needed || step.Stateful()):
				holdsUp = fmt.Errorf("%s is still there", step.Ref)
			case needed:
				awaited = append(awaited, step.Running)
			}
		}
		if holdsUp == nil {
			holdsUp = ready.Gone(ctx, a.Client, awaited, a.Wait)
			failures = append(failures, holdsUp)
		}
		if holdsUp != nil {
			for _, step := range later {
				kept[step.Ref.ID()] = "what has to go before it is still there"
			}
			break
		}
	}
	return kept, cmp.Or(context.Cause(ctx), errors.Join(failures...))
}

// Clear deletes objects before their time, and notes each among the results. It passes over those that are noted already.
func (a *Applier) Clear(ctx context.Context, steps plan.Plan, results map[object.ID]Written) error {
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

// deleteToReplace fails for an object that is spared, since no new one can take its place.
func (a *Applier) deleteToReplace(ctx context.Context, step *plan.Step) error {
	spared, err := a.deleteAndWait(ctx, step)
	if spared != "" {
		return fmt.Errorf("%s cannot be replaced: %s", step.Ref, spared)
	}
	return err
}

func (a *Applier) deleteAndWait(ctx context.Context, step *plan.Step) (spared string, err error) {
	if spared, err = a.delete(ctx, step); spared != "" || err != nil {
		return spared, err
	}
	return "", ready.Gone(ctx, a.Client, []object.Object{step.Running}, a.Wait)
}

// delete decides again on an object that has been written since the plan was made, and returns why it is spared, if it is.
func (a *Applier) delete(ctx context.Context, step *plan.Step) (spared string, err error) {
	if object.StatefulSet.Is(step.Running) && !step.DeletesPVCs {
		if err := a.orphanClaims(ctx, step); err != nil {
			return "", fmt.Errorf("set its claims free: %w", err)
		}
	}
	_, err = a.Client.Delete(ctx, step.Running, func(now object.Object) bool {
		spared = step.ReasonToKeep(now)
		return spared == ""
	})
	return spared, err
}

// orphanClaims makes a StatefulSet's claims outlive it. The policy is changed
// first, or the set's controller would put its reference back.
func (a *Applier) orphanClaims(ctx context.Context, step *plan.Step) error {
	const policy = "persistentVolumeClaimRetentionPolicy"
	set, options := step.Running, kube.WriteOptions{Manager: a.writer()}
	if set.Get("spec", "volumeClaimTemplates").IsZero() {
		return nil
	}
	now, err := a.Client.Get(ctx, set.Ref())
	if err != nil || now.UID() != set.UID() || step.ReasonToKeep(now) != "" {
		return err
	}
	deletes := now.GetText("spec", policy, "whenDeleted") == "Delete"
	if deletes {
		retain := kube.Assignment{Pointer: "/spec/" + policy + "/whenDeleted", Value: document.NewString("Retain")}
		if now, err = a.Client.Patch(ctx, set.Ref(), []kube.Assignment{retain}, options); err == nil {
			_, err = ready.Observed(ctx, a.Client, now)
		}
		if err != nil {
			return err
		}
	}
	for try := 1; ; try++ {
		claims, err := a.Client.List(ctx, kube.Claims, kube.Query{Namespace: set.Namespace()})
		if apierrors.IsForbidden(err) && !deletes {
			return nil
		}
		for _, claim := range claims {
			if err == nil && claim.OwnedBy(set) {
				others := slices.DeleteFunc(slices.Clone(claim.Get("metadata", "ownerReferences").Items), set.IsReferredToBy)
				_, err = a.Client.Overwrite(ctx, claim, claim.Set(document.NewList(others...), "metadata", "ownerReferences"), options)
			}
		}
		if !apierrors.IsConflict(err) || try == maxTries {
			return err
		}
	}
}

// NoteKept writes on each kept Secret which claims it is kept for, before the record that says so goes.
func (a *Applier) NoteKept(ctx context.Context, steps plan.Plan) error {
	return parallel.Each(steps.Only(plan.Keep), func(_ int, step *plan.Step) error {
		if step.KeptFor() == step.Running.Annotation(plan.KeptForAnnotation) || step.KeptFor() == "" || !step.Running.Exists() {
			return nil
		}
		noted := step.Running.SetText(step.KeptFor(), "metadata", "annotations", plan.KeptForAnnotation)
		if _, err := a.Client.Overwrite(ctx, step.Running, noted, kube.WriteOptions{Manager: a.writer()}); err != nil {
			return fmt.Errorf("note on %s which claims it is kept for: %w", step.Ref, err)
		}
		return nil
	})
}
