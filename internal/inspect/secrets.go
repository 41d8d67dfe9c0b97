package inspect

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/values"
)

// UsesStandIns reports whether this session's renders are only for comparing.
func (s *Session) UsesStandIns() bool { return s.inspector.Secrets == StandInSecrets }

// IsForStack reports whether a helmfile gives this session's values.
func (s *Session) IsForStack() bool { return s.inspector.ForStack }

// learnRecord must see a record before any message about it is made.
func (s *Session) learnRecord(record *release.Record) {
	record.Content.Teach(s.Masker)
	if s.inspector.Secrets != ReadSecrets {
		s.distrust(&record.Content)
	}
	for _, attempt := range record.Attempts {
		s.learnRecord(attempt)
	}
}

// distrust keeps from a stranger what a record may hold in secret without saying so.
func (s *Session) distrust(content *release.Content) {
	if content.Untraced() {
		s.Masker.HideAll()
	}
	// Helm does not note which values its plugins have decrypted, and a stranger can leave the encrypted file out.
	for _, o := range content.Inputs.Overrides {
		if o.Arg == helm.RecordedValues {
			given, _ := values.Parse(o.Arg, []byte(o.Content)) // hull has written it.
			s.Masker.LearnTexts(mask.Texts(given)...)
		}
	}
}

// maskRemarks is for a head that is only to be shown. People paste all sorts of things into a description.
func (s *Session) maskRemarks(head *release.Release) {
	for i, r := range head.Revisions {
		head.Revisions[i].Description, head.Revisions[i].Reason = s.Masker.Text(r.Description), s.Masker.Text(r.Reason)
	}
}

// LearnOwners learns the secrets of the releases that some running objects come from, before a report shows those objects.
// A stranger can name a Pod too, which bears no release's marks, so for a stranger that is every release of its namespace.
func (s *Session) LearnOwners(ctx context.Context, running ...object.Object) {
	isStranger := s.inspector.Secrets != ReadSecrets
	for _, o := range running {
		var targets []Target
		if owner, marked := o.Owner(); marked && release.CheckName(owner.Name) == nil {
			targets = append(targets, Target{Namespace: owner.Namespace, Name: owner.Name})
		}
		if isStranger && o.Namespace() != "" {
			targets = append(targets, Target{Namespace: o.Namespace()})
		}
		for _, target := range targets {
			_, _ = s.neighbours.Get(target, func() (struct{}, error) {
				if err := s.learnReleases(ctx, target); err != nil && isStranger {
					s.Masker.HideAll()
				}
				return struct{}{}, nil
			})
		}
	}
}

// learnReleases takes a target with no name for the whole namespace.
func (s *Session) learnReleases(ctx context.Context, target Target) error {
	entries, unreadable, err := s.quiet().index(ctx, release.Query{Namespace: target.Namespace, Name: target.Name})
	if err := cmp.Or(err, errors.Join(unreadable...)); err != nil {
		return err
	}
	for _, e := range entries {
		head, err := e.Open(ctx)
		if head != nil {
			_, err = s.quiet().Load(ctx, head, *head.Current())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// quiet returns a session that tells nothing.
func (s *Session) quiet() *Session {
	other, inspector := *s, *s.inspector
	inspector.Observer = Silent{}
	other.inspector, other.said = &inspector, &sync.Map{}
	return &other
}
