package helm

import (
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

// Hide makes a release invisible to Helm. The newest revision is hidden last, so after
// a crash Helm still sees the release's present state, and never an older one.
func (s Store) Hide(ctx context.Context, namespace, name string) error {
	holders, err := s.listMetadata(ctx, namespace, name, visible)
	if err != nil {
		return err
	}
	return s.setOwner(ctx, holders, hidden)
}

// Reveal undoes Hide, newest revision first.
func (s Store) Reveal(ctx context.Context, namespace, name string) error {
	holders, err := s.listMetadata(ctx, namespace, name, hidden)
	if err != nil {
		return err
	}
	slices.Reverse(holders)
	return s.setOwner(ctx, holders, visible)
}

// DeleteHidden deletes what Hide has hidden. It spares a holder that has been revealed meanwhile.
func (s Store) DeleteHidden(ctx context.Context, namespace, name string) error {
	holders, err := s.listMetadata(ctx, namespace, name, hidden)
	if err != nil {
		return err
	}
	return parallel.Each(holders, func(_ int, holder object.Object) error {
		_, err := s.Client.Delete(ctx, holder, func(now object.Object) bool { return now.Label("owner") == hidden })
		return err
	})
}

// listMetadata returns the metadata of a release's visible or hidden holders, oldest revision first.
func (s Store) listMetadata(ctx context.Context, namespace, name, owner string) ([]object.Object, error) {
	return listHolders(ctx, kube.Query{Namespace: namespace, Labels: "owner=" + owner + ",name=" + name}, s.Client.Names)
}

// setOwner changes the label "owner" of each holder in turn.
func (s Store) setOwner(ctx context.Context, holders []object.Object, owner string) error {
	for _, holder := range holders {
		label := []kube.Assignment{{Pointer: "/metadata/labels/owner", Value: document.NewString(owner)}}
		if _, err := s.Client.Patch(ctx, holder.Ref(), label, kube.WriteOptions{Manager: object.Hull}); err != nil {
			return fmt.Errorf("label %s: %w", holder.Ref(), err)
		}
	}
	return nil
}
