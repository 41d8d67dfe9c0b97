package apply

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

// This file has the writes that protect data when a release's objects are deleted.

const retentionPolicy = "persistentVolumeClaimRetentionPolicy"

// detachPVCs makes a StatefulSet's PVCs outlive it.
//
// With whenDeleted: Delete, the controller makes the StatefulSet the owner of its PVCs, and the garbage collector
// deletes them with it. The policy must change first, or the controller would put the owner references back:
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/statefulset/stateful_set_utils.go#L308
func (a *Applier) detachPVCs(ctx context.Context, step *plan.Step) error {
	set := step.Running
	if set.Get("spec", "volumeClaimTemplates").IsZero() {
		return nil
	}
	now, err := a.Client.Get(ctx, set.Ref())
	if err != nil {
		return err
	}
	// If the StatefulSet is not going to be deleted after all, it is not hull's to change.
	if now.UID() != set.UID() || step.ReasonToKeep(now) != "" {
		return nil
	}
	ownsPVCs := now.GetText("spec", retentionPolicy, "whenDeleted") == "Delete"
	if ownsPVCs {
		if err := a.retainPVCs(ctx, set); err != nil {
			return err
		}
	}
	for try := 1; ; try++ {
		pvcs, err := a.Client.List(ctx, kube.PVCs, kube.Query{Namespace: set.Namespace()})
		// Under the policy Retain, looking for stale references is only a precaution, which needs no permission.
		if apierrors.IsForbidden(err) && !ownsPVCs {
			return nil
		}
		if err == nil {
			err = a.removeOwner(ctx, pvcs, set)
		}
		if !apierrors.IsConflict(err) || try == maxTries {
			return err
		}
	}
}

// retainPVCs changes a StatefulSet's retention policy, and waits until its controller has seen that.
func (a *Applier) retainPVCs(ctx context.Context, set object.Object) error {
	retain := kube.Assignment{Pointer: "/spec/" + retentionPolicy + "/whenDeleted", Value: document.NewString("Retain")}
	patched, err := a.Client.Patch(ctx, set.Ref(), []kube.Assignment{retain}, a.writeOptions())
	if err != nil {
		return err
	}
	_, err = ready.Observed(ctx, a.Client, patched)
	return err
}

// removeOwner removes an owner from the ownerReferences of each object that has it.
func (a *Applier) removeOwner(ctx context.Context, objects []object.Object, owner object.Object) error {
	for _, o := range objects {
		if !o.OwnedBy(owner) {
			continue
		}
		others := slices.DeleteFunc(slices.Clone(o.Get("metadata", "ownerReferences").Items), owner.IsReferredToBy)
		detached := o.Set(document.NewList(others...), "metadata", "ownerReferences")
		if _, err := a.Client.Overwrite(ctx, o, detached, a.writeOptions()); err != nil {
			return err
		}
	}
	return nil
}

// AnnotateKeptSecrets annotates each kept Secret with the PVCs that it is kept for.
// Call it before deleting the record, which says the same.
func (a *Applier) AnnotateKeptSecrets(ctx context.Context, steps plan.Plan) error {
	return parallel.Each(steps.Only(plan.Keep), func(_ int, step *plan.Step) error {
		pvcs := step.KeptFor()
		if pvcs == "" || !step.Running.Exists() {
			return nil
		}
		if step.Running.Annotation(plan.KeptForAnnotation) == pvcs {
			return nil
		}
		annotated := step.Running.SetText(pvcs, "metadata", "annotations", plan.KeptForAnnotation)
		if _, err := a.Client.Overwrite(ctx, step.Running, annotated, a.writeOptions()); err != nil {
			return fmt.Errorf("annotate %s with the PVCs that it is kept for: %w", step.Ref, err)
		}
		return nil
	})
}
