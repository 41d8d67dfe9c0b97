package apply

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/managed"
)

// restore makes an object what it was before a run, its field managers included.
func (a *Applier) restore(ctx context.Context, step *plan.Step) (answer object.Object, err error) {
	options := kube.WriteOptions{Manager: a.writer()}
	if step.Running.Exists() {
		answer, err = a.put(ctx, step.Running, plan.Restored(step, a.Drift), options)
	}
	if apierrors.IsInvalid(err) && step.ReplaceableToRestore() && a.objection(ctx, step, err).Cause == plan.Immutable {
		if err = a.deleteToReplace(ctx, step); err == nil {
			step.Running = object.Object{}
		}
	}
	if !step.Running.Exists() {
		answer, err = a.Client.Create(ctx, plan.Recreated(step.State), options)
	}
	if err != nil {
		return object.Object{}, err
	}
	before := slices.DeleteFunc(managed.Entries(step.State, managed.Everyone), func(e managed.Entry) bool {
		_, err := a.Client.Resolve(ctx, e.APIVersion, step.Ref.Kind)
		return e.Subresource == "status" || err != nil
	})
	return a.setManagers(ctx, answer, before)
}
