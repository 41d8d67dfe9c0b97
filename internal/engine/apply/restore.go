package apply

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube/managed"
)

// restore carries out one step of an undo; see plan/undo.go. It puts the snapshot's content back, and
// then its field managers, so that the next apply removes the same fields as if the failed run had never been.
func (a *Applier) restore(ctx context.Context, step *plan.Step) (object.Object, error) {
	restored, err := a.restoreContent(ctx, step)
	if err != nil {
		return object.Object{}, err
	}
	// A crash here leaves the old values, with hull's entry for them as an update. No workload notices that.
	return a.setManagers(ctx, restored, a.managersToRestore(ctx, step))
}

// restoreContent updates the object to its snapshot. It creates the object if that is gone, or cannot be updated and may be replaced.
func (a *Applier) restoreContent(ctx context.Context, step *plan.Step) (object.Object, error) {
	if step.Running.Exists() {
		// The merge is done again, and not taken from the plan, since a retry has read the object again.
		answer, err := a.patchTo(ctx, step.Running, plan.Restored(step, a.Drift), a.writeOptions())
		if !a.mustReplaceToRestore(ctx, step, err) {
			return answer, err
		}
		if err := a.deleteToReplace(ctx, step); err != nil {
			return object.Object{}, err
		}
		step.Running = object.Object{}
	}
	return a.Client.Create(ctx, plan.Recreated(step.State), a.writeOptions())
}

// mustReplaceToRestore reports whether an update failed on an immutable field, of an object that the undo may replace.
func (a *Applier) mustReplaceToRestore(ctx context.Context, step *plan.Step, err error) bool {
	if !apierrors.IsInvalid(err) || !step.ReplaceableToRestore() {
		return false
	}
	return a.causeOf(ctx, step, err) == plan.Immutable
}

// managersToRestore returns the snapshot's entries in managedFields. It leaves out those
// for the status, which is not restored, and those in a version that is no longer served.
func (a *Applier) managersToRestore(ctx context.Context, step *plan.Step) []managed.Entry {
	return slices.DeleteFunc(managed.Entries(step.State, managed.Everyone), func(e managed.Entry) bool {
		_, err := a.Client.Resolve(ctx, e.APIVersion, step.Ref.Kind)
		return e.Subresource == "status" || err != nil
	})
}
