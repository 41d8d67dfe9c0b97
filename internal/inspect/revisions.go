package inspect

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
)

// CompareRevisions returns how two revisions differ. It is a drift comparison in which the first is the state, and runs
// unchanged, and the second is the package. So its findings are masked as any others are, with the secrets of both revisions.
func (n *Inspector) CompareRevisions(ctx context.Context, target Target, from, to int) ([]drift.Finding, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) ([]drift.Finding, error) {
		records, err := s.loadRevisions(ctx, target, from, to)
		if err != nil {
			return nil, err
		}
		old, next := records[0], records[1]
		views := map[object.ID]drift.Views{}
		for _, o := range old.Content.Objects {
			t, _ := s.Client.Type(ctx, o.APIVersion(), o.Kind()) // Without a schema, lists are compared by their content.
			views[o.ID()] = drift.Unchanged(o, t)
		}
		found := drift.Compare(withPackage(views, next.Content.Objects), s.OptionsFor(old, drift.Options{ThreeWay: true})).Flat()
		return slices.DeleteFunc(found, func(f drift.Finding) bool { return f.Class == drift.ClassDrift }), nil
	})
}

// Records returns two revisions of a release.
func (n *Inspector) Records(ctx context.Context, target Target, from, to int) ([2]*release.Record, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) ([2]*release.Record, error) {
		return s.loadRevisions(ctx, target, from, to)
	})
}

func (s *Session) loadRevisions(ctx context.Context, target Target, from, to int) (records [2]*release.Record, err error) {
	head, err := s.find(ctx, target, true)
	if err != nil {
		return records, err
	}
	for i, number := range []int{from, to} {
		if records[i], err = s.loadNumbered(ctx, head, number); err != nil {
			return records, err
		}
	}
	return records, nil
}
