package inspect

import (
	"context"
	"errors"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/release"
)

// Find returns the head of a release that has at least one revision. Another installer's may lack the superseded ones.
func (s *Session) Find(ctx context.Context, target Target) (*release.Release, error) {
	return s.find(ctx, target, release.Query{Name: target.Name})
}

// findWithHistory is Find with every revision, which is costly.
func (s *Session) findWithHistory(ctx context.Context, target Target) (*release.Release, error) {
	return s.find(ctx, target, release.Query{Name: target.Name, History: true})
}

func (s *Session) find(ctx context.Context, target Target, anywhere release.Query) (*release.Release, error) {
	if err := release.CheckName(target.Name); err != nil {
		return nil, err
	}
	head, err := s.Store().Get(ctx, target.Namespace, target.Name)
	if err != nil || len(head.Revisions) > 0 {
		return head, err
	}
	here := anywhere
	here.Namespace = target.Namespace
	found, err := s.ListForeign(ctx, here)
	switch {
	case err != nil:
		return nil, err
	case len(found) > 0:
		return found[0], nil
	case target.Search:
		return s.search(ctx, target, anywhere)
	}
	return nil, &NotFoundError{target}
}

func (s *Session) search(ctx context.Context, target Target, query release.Query) (*release.Release, error) {
	found, _, err := s.index(ctx, query)
	switch {
	case err != nil && !apierrors.IsForbidden(err):
		return nil, err
	case len(found) == 0:
		return nil, &NotFoundError{target}
	case len(found) == 1:
		s.Note("Using release %s in namespace %s.", target.Name, found[0].Namespace)
		head, err := found[0].Open(ctx)
		if head == nil && err == nil {
			err = &NotFoundError{target}
		}
		return head, err
	}
	ambiguous := &AmbiguousError{Name: target.Name}
	for _, head := range found {
		ambiguous.Namespaces = append(ambiguous.Namespaces, head.Namespace)
	}
	return nil, ambiguous
}

// Load reads one revision, whichever installer made it. With a *release.CorruptError it still returns what can be read.
func (s *Session) Load(ctx context.Context, head *release.Release, revision release.Revision) (*release.Record, error) {
	record := &release.Record{Release: head, Revision: revision}
	var err error
	if head.Tool.Foreign {
		err = s.readForeign(ctx, record)
	} else if record, err = s.Store().Load(ctx, head, revision); record == nil {
		return nil, err
	}
	s.learnRecord(record)
	return record, err
}

// LoadAttempts adds to the deployed revision's record those that failed after it. One that cannot be read is left out.
func (s *Session) LoadAttempts(ctx context.Context, record *release.Record) error {
	record.Attempts = nil
	for _, revision := range record.Release.Attempts() {
		attempt, err := s.Load(ctx, record.Release, revision)
		if _, corrupt := errors.AsType[*release.CorruptError](err); corrupt {
			s.Warn("%v", err)
		} else if err != nil {
			return err
		} else {
			record.Attempts = append(record.Attempts, attempt)
		}
	}
	return nil
}
