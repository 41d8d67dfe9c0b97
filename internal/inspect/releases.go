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
	return Perform(ctx, n, func(ctx context.Context, s *Session) ([]*release.Release, error) {
		const atOnce = 8
		entries, unreadable, err := s.index(ctx, query)
		heads := make([]*release.Release, len(entries))
		err = cmp.Or(err, parallel.Some(atOnce, entries, func(i int, e release.Entry) (err error) {
			if heads[i], err = e.Open(ctx); heads[i] != nil {
				heads[i].Read = nil // It holds all the manifests.
				s.maskRemarks(heads[i])
			}
			return err
		}))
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
		head, err := s.findWithHistory(ctx, target)
		if err == nil {
			s.maskRemarks(head)
		}
		return head, err
	})
}

// Record returns a revision. Number 0 means the deployed one or, failing that, the newest.
func (n *Inspector) Record(ctx context.Context, target Target, number int) (*release.Record, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) (*release.Record, error) {
		return s.findRevision(ctx, target, number, func(head *release.Release) *release.Revision {
			return cmp.Or(head.Deployed(), head.Newest())
		})
	})
}

// findRevision reads the revision with a number or, for 0, the one that byDefault picks.
func (s *Session) findRevision(
	ctx context.Context, target Target, number int, byDefault func(*release.Release) *release.Revision,
) (*release.Record, error) {
	head, err := s.find(ctx, target, release.Query{Name: target.Name, History: number != 0})
	if err != nil {
		return nil, err
	}
	revision := byDefault(head)
	if number != 0 {
		if revision = head.Find(number); revision == nil {
			return nil, NoRevision(head, number)
		}
	}
	return s.Load(ctx, head, *revision)
}
