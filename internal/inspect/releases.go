package inspect

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/parallel"
)

// List returns the releases that a query selects, without their content. A record
// that cannot be read is an error, and the other releases are still returned.
func (n *Inspector) List(ctx context.Context, query release.Query) ([]*release.Release, error) {
	const atOnce = 8
	return Perform(ctx, n, func(ctx context.Context, s *Session) ([]*release.Release, error) {
		entries, unreadable, err := s.index(ctx, query)
		if err != nil {
			return nil, err
		}
		heads := make([]*release.Release, len(entries))
		err = parallel.Some(atOnce, entries, func(i int, e release.Entry) error {
			head, err := e.Open(ctx)
			if head != nil {
				head.Read = nil // Frees the manifests.
				s.maskFreeText(head)
				heads[i] = head
			}
			return err
		})
		heads = slices.DeleteFunc(heads, func(head *release.Release) bool { return head == nil })
		for _, head := range heads {
			if head.Unreadable != nil {
				unreadable = append(unreadable, &release.CorruptError{Owner: head.Owner, Err: head.Unreadable})
			}
		}
		return heads, cmp.Or(err, errors.Join(unreadable...))
	})
}

// History returns a release's head, which lists its revisions.
func (n *Inspector) History(ctx context.Context, target Target) (*release.Release, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (*release.Release, error) {
		head, err := s.find(ctx, target, true)
		if err != nil {
			return nil, err
		}
		s.maskFreeText(head)
		return head, nil
	})
}

// Record returns a revision. Number 0 means the deployed one or, failing that, the newest.
func (n *Inspector) Record(ctx context.Context, target Target, number int) (*release.Record, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (*release.Record, error) {
		return s.loadRevision(ctx, target, number, func(head *release.Release) *release.Revision {
			return cmp.Or(head.Deployed(), head.Newest())
		})
	})
}
