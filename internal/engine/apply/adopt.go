package apply

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/sys/parallel"
)

// Move takes running objects from one tool's release to another's. Only the marks
// and the field managers change, so nothing restarts, and drift stays as it is.
type Move struct {
	From, To object.Owner
	Objects  []object.Object
}

// Check has the server try the move, and changes nothing.
func (m Move) Check(ctx context.Context, client *kube.Client) error {
	return m.send(ctx, client, kube.WriteOptions{Manager: m.To.Tool, DryRun: true})
}

// Make moves the objects.
func (m Move) Make(ctx context.Context, client *kube.Client) error {
	return m.send(ctx, client, kube.WriteOptions{Manager: m.To.Tool})
}

func (m Move) send(ctx context.Context, client *kube.Client, options kube.WriteOptions) error {
	return parallel.Each(m.Objects, func(_ int, running object.Object) error { return m.take(ctx, client, running, options) })
}

func (m Move) take(ctx context.Context, client *kube.Client, running object.Object, options kube.WriteOptions) error {
	ref := running.Ref()
	for try := 1; running.Exists(); try++ {
		x := newTransfer(m.To.Tool, running, nil)
		x.takeOver(func(e managed.Entry) bool { return m.From.Tool.Manages(e.Manager) })
		entries, err := x.managedFields()
		if err != nil {
			return err
		}
		marked := m.To.Mark(m.From.Tool.Unmark(running))
		_, err = client.Patch(ctx, ref, []kube.Assignment{
			{Pointer: "/metadata/labels", Value: marked.Get("metadata", "labels")},
			{Pointer: "/metadata/annotations", Value: marked.Get("metadata", "annotations")},
			{Pointer: "/metadata/managedFields", Value: entries},
			{Pointer: "/metadata/resourceVersion", Value: document.NewString(running.ResourceVersion())},
		}, options)
		if err == nil {
			return nil
		}
		if try < maxTries && (apierrors.IsConflict(err) || apierrors.IsNotFound(err)) {
			running, err = client.Get(ctx, ref)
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
	answer, err := a.dryRun(ctx, w)
	if kube.Fatal(err) {
		return object.Object{}, err
	} else if err != nil {
		return object.Object{}, nil
	}
	return w.examination.Accept(answer), nil
}
