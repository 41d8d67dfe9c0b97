package inspect

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
)

// CompareRevisions returns how two revisions differ. It is a drift comparison in which the first is the state, and runs
// unchanged, and the second is the package. So its findings are masked as any others are, with the secrets of both revisions.
func (n *Inspector) CompareRevisions(ctx context.Context, target Target, from, to int) ([]drift.Finding, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) ([]drift.Finding, error) {
		old, err := s.loadRevision(ctx, target, from, (*release.Release).Current)
		if err != nil {
			return nil, err
		}
		next, err := s.loadRevision(ctx, target, to, (*release.Release).Current)
		if err != nil {
			return nil, err
		}
		views := map[object.ID]drift.Views{}
		for _, o := range old.Content.Objects {
			t, _ := s.Client.Type(ctx, o.APIVersion(), o.Kind()) // Without a schema, lists are compared by their content.
			unchanged := manifest.Normalize(o, t)
			views[o.ID()] = drift.Views{State: o, Accepted: unchanged, Running: unchanged, Type: t}
		}
		found := drift.Compare(withPackage(views, next.Content.Objects), s.OptionsFor(old, drift.Options{ThreeWay: true})).Flat()
		return slices.DeleteFunc(found, func(f drift.Finding) bool { return f.Class == drift.ClassDrift }), nil
	})
}
