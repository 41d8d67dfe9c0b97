package inspect

import (
	"cmp"
	"context"
	"errors"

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

// untrusted reports whether the templates come from someone who must not see secrets, such as the author of a pull request.
func (s *Session) untrusted() bool { return s.inspector.Secrets != ReadSecrets }

// learnRecord teaches the masker a record's secrets. It must be called before any message about the record is made.
func (s *Session) learnRecord(record *release.Record) {
	record.Content.Teach(s.Masker)
	if s.untrusted() {
		s.learnPossibleSecrets(&record.Content)
	}
	for _, attempt := range record.Attempts {
		s.learnRecord(attempt)
	}
}

// learnPossibleSecrets masks what may be secret in a record, though the record does not say so.
func (s *Session) learnPossibleSecrets(content *release.Content) {
	if content.Untraced() {
		s.Masker.HideAll()
	}
	// Helm does not note which values its plugins have decrypted, and an untrusted author can leave the encrypted file out.
	for _, o := range content.Inputs.Overrides {
		if o.Arg == helm.RecordedValues {
			given, _ := values.Parse(o.Arg, []byte(o.Content)) // It parses, since hull has written it.
			s.Masker.LearnTexts(mask.Texts(given)...)
		}
	}
}

// maskFreeText masks each revision's description and reason in place, so the head must not be stored afterwards.
func (s *Session) maskFreeText(head *release.Release) {
	for i, r := range head.Revisions {
		head.Revisions[i].Description = s.Masker.Text(r.Description)
		head.Revisions[i].Reason = s.Masker.Text(r.Reason)
	}
}

// LearnOwners learns the secrets of the releases that some running objects come from, before a report shows those objects.
func (s *Session) LearnOwners(ctx context.Context, running ...object.Object) {
	for _, o := range running {
		if owner, marked := o.Owner(); marked && release.CheckName(owner.Name) == nil {
			s.learnNeighbour(ctx, Target{Namespace: owner.Namespace, Name: owner.Name})
		}
		// An untrusted template can also name an object that has no release's marks, such as a Pod with a secret
		// in its spec. Any release in the namespace may be behind that.
		if s.untrusted() && o.Namespace() != "" {
			s.learnNeighbour(ctx, Target{Namespace: o.Namespace()})
		}
	}
}

// LearnRelease teaches the masker the secrets of another release.
func (s *Session) LearnRelease(ctx context.Context, other object.Owner) {
	s.learnNeighbour(ctx, Target{Namespace: other.Namespace, Name: other.Name})
}

// learnNeighbour calls learnReleases once for each target. If that fails for untrusted templates, it masks everything.
func (s *Session) learnNeighbour(ctx context.Context, target Target) {
	_, _ = s.neighbours.Get(target, func() (struct{}, error) {
		err := s.quiet().learnReleases(ctx, target)
		if err != nil && s.untrusted() {
			s.Masker.HideAll()
		}
		return struct{}{}, nil
	})
}

// learnReleases teaches the masker the secrets of a release or, for a target with no name, of all in the namespace.
func (s *Session) learnReleases(ctx context.Context, target Target) error {
	entries, unreadable, err := s.index(ctx, release.Query{Namespace: target.Namespace, Name: target.Name})
	if err := cmp.Or(err, errors.Join(unreadable...)); err != nil {
		return err
	}
	for _, e := range entries {
		head, err := e.Open(ctx)
		if err != nil {
			return err
		}
		if head == nil {
			continue
		}
		if _, err := s.Load(ctx, head, *head.Current()); err != nil {
			return err
		}
	}
	return nil
}
