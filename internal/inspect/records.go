package inspect

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/release"
)

// Find returns the head of a release that has at least one revision, or a *NotFoundError.
// The head of another installer's release may lack the superseded revisions.
func (s *Session) Find(ctx context.Context, target Target) (*release.Release, error) {
	return s.find(ctx, target, false)
}

// find with history also reads another installer's superseded revisions, which may be most of its data.
func (s *Session) find(ctx context.Context, target Target, history bool) (*release.Release, error) {
	if err := release.CheckName(target.Name); err != nil {
		return nil, err
	}
	head, err := s.Store().Get(ctx, target.Namespace, target.Name)
	if err != nil || len(head.Revisions) > 0 {
		return head, err
	}
	found, err := s.ListForeign(ctx, release.Query{Namespace: target.Namespace, Name: target.Name, History: history})
	switch {
	case err != nil:
		return nil, err
	case len(found) > 0:
		return found[0], nil
	case target.Search:
		return s.search(ctx, target, history)
	}
	return nil, &NotFoundError{target}
}

// search looks for a release in all namespaces. For a user who may not list them all, it finds nothing.
func (s *Session) search(ctx context.Context, target Target, history bool) (*release.Release, error) {
	found, _, err := s.index(ctx, release.Query{Name: target.Name, History: history})
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	if len(found) == 0 {
		return nil, &NotFoundError{target}
	}
	if len(found) > 1 {
		ambiguous := &AmbiguousError{Name: target.Name}
		for _, e := range found {
			ambiguous.Namespaces = append(ambiguous.Namespaces, e.Namespace)
		}
		return nil, ambiguous
	}
	s.Note("Using release %s in namespace %s.", target.Name, found[0].Namespace)
	head, err := found[0].Open(ctx)
	if head == nil && err == nil {
		return nil, &NotFoundError{target}
	}
	return head, err
}

// Load reads one revision, whichever installer made it, and teaches the masker its secrets.
// With a *release.CorruptError it still returns what can be read.
func (s *Session) Load(ctx context.Context, head *release.Release, revision release.Revision) (record *release.Record, err error) {
	if head.Tool.Foreign {
		record = &release.Record{Release: head, Revision: revision}
		err = s.readForeign(ctx, record)
	} else {
		record, err = s.Store().Load(ctx, head, revision)
	}
	if record != nil {
		s.learnRecord(record)
	}
	return record, err
}

// LoadAttempts adds to the deployed revision's record the revisions that failed after it. It warns of one that is corrupt, and goes on.
func (s *Session) LoadAttempts(ctx context.Context, record *release.Record) error {
	record.Attempts = nil
	for _, revision := range record.Release.Attempts() {
		attempt, err := s.Load(ctx, record.Release, revision)
		if _, corrupt := errors.AsType[*release.CorruptError](err); corrupt {
			s.Warn("%v", err)
			continue
		}
		if err != nil {
			return err
		}
		record.Attempts = append(record.Attempts, attempt)
	}
	return nil
}

// loadRevision reads the revision with a number or, for 0, the one that byDefault picks.
func (s *Session) loadRevision(
	ctx context.Context, target Target, number int, byDefault func(*release.Release) *release.Revision,
) (*release.Record, error) {
	head, err := s.find(ctx, target, number != 0)
	if err != nil {
		return nil, err
	}
	if number == 0 {
		return s.Load(ctx, head, *byDefault(head))
	}
	return s.loadNumbered(ctx, head, number)
}

func (s *Session) loadNumbered(ctx context.Context, head *release.Release, number int) (*release.Record, error) {
	revision := head.Find(number)
	if revision == nil {
		return nil, NoRevision(head, number)
	}
	return s.Load(ctx, head, *revision)
}
