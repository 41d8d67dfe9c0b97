package apply

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/managed"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
)

// TakeFrom makes a running object this release's, in place of another tool's
// release. Only the marks and the field managers change, so nothing restarts,
// and drift stays as it is.
func (a *Applier) TakeFrom(ctx context.Context, previous object.Tool, running object.Object, dryRun bool) error {
	ref := running.Ref()
	for try := 1; running.Exists(); try++ {
		x := newTransfer(a.Owner.Tool, running, nil)
		x.takeOver(func(e managed.Entry) bool { return previous.Manages(e.Manager) })
		entries, err := x.managedFields()
		if err != nil {
			return err
		}
		marked := a.Owner.Mark(previous.Unmark(running))
		_, err = a.Client.Patch(ctx, ref, []kube.Assignment{
			{Pointer: "/metadata/labels", Value: marked.Get("metadata", "labels")},
			{Pointer: "/metadata/annotations", Value: marked.Get("metadata", "annotations")},
			{Pointer: "/metadata/managedFields", Value: entries},
			{Pointer: "/metadata/resourceVersion", Value: document.NewString(running.ResourceVersion())},
		}, kube.WriteOptions{Manager: a.Owner.Tool, DryRun: dryRun})
		if err == nil {
			return nil
		}
		if try < maxTries && (apierrors.IsConflict(err) || apierrors.IsNotFound(err)) {
			running, err = a.Client.Get(ctx, ref)
		}
		if err != nil {
			return fmt.Errorf("mark %s: %w", ref, err)
		}
	}
	return nil
}

// Rehearse returns the accepted form that the step's write would have, or none
// if the server would refuse it. It changes nothing.
func (a *Applier) Rehearse(ctx context.Context, step *plan.Step) (object.Object, error) {
	w := a.prepare(step)
	answer, err := a.dryRun(ctx, w, step)
	if kube.Fatal(err) {
		return object.Object{}, err
	} else if err != nil {
		return object.Object{}, nil
	}
	return w.examination.Accept(answer), nil
}
