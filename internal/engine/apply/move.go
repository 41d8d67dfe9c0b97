package apply

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/sys/parallel"
)

// Move takes running objects from one tool's release to another's. Only the ownership
// marks and the field managers change, so nothing restarts, and drift stays as it is.
type Move struct {
	From, To object.Owner
	Objects  []object.Object
}

// Check tries the move with dry runs, and changes nothing.
func (m Move) Check(ctx context.Context, client *kube.Client) error {
	return m.moveAll(ctx, client, kube.WriteOptions{Manager: m.To.Tool, DryRun: true})
}

// Make moves the objects.
func (m Move) Make(ctx context.Context, client *kube.Client) error {
	return m.moveAll(ctx, client, kube.WriteOptions{Manager: m.To.Tool})
}

func (m Move) moveAll(ctx context.Context, client *kube.Client, options kube.WriteOptions) error {
	return parallel.Each(m.Objects, func(_ int, running object.Object) error { return m.moveOne(ctx, client, running, options) })
}

// moveOne reads the object again if it has changed meanwhile. One that is gone needs no move.
func (m Move) moveOne(ctx context.Context, client *kube.Client, running object.Object, options kube.WriteOptions) error {
	ref := running.Ref()
	for try := 1; running.Exists(); try++ {
		patch, err := m.patchFor(running)
		if err != nil {
			return err
		}
		_, err = client.Patch(ctx, ref, patch, options)
		if err == nil {
			return nil
		}
		changedMeanwhile := apierrors.IsConflict(err) || apierrors.IsNotFound(err)
		if changedMeanwhile && try < maxTries {
			running, err = client.Get(ctx, ref)
		}
		if err != nil {
			return fmt.Errorf("mark %s: %w", ref, err)
		}
	}
	return nil
}

func (m Move) patchFor(running object.Object) ([]kube.Assignment, error) {
	x := newTransfer(m.To.Tool, running, nil)
	x.takeEntries(func(e managed.Entry) bool { return m.From.Tool.Manages(e.Manager) })
	entries, err := x.managedFields()
	if err != nil {
		return nil, err
	}
	marked := m.To.Mark(m.From.Tool.Unmark(running))
	return []kube.Assignment{
		{Pointer: "/metadata/labels", Value: marked.Get("metadata", "labels")},
		{Pointer: "/metadata/annotations", Value: marked.Get("metadata", "annotations")},
		{Pointer: "/metadata/managedFields", Value: entries},
		{Pointer: "/metadata/resourceVersion", Value: document.NewString(running.ResourceVersion())},
	}, nil
}
