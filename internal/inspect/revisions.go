package inspect

import (
	"context"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/release"
)

// CompareRevisions returns how two revisions differ, with the first as the state and the second as the package. It shows no secret.
func (n *Inspector) CompareRevisions(ctx context.Context, target Target, from, to int) ([]drift.Finding, error) {
	return Perform(ctx, n, func(ctx context.Context, s *Session) ([]drift.Finding, error) {
		old, err := s.findRevision(ctx, target, from, (*release.Release).Current)
		if err != nil {
			return nil, err
		}
		next, err := s.findRevision(ctx, target, to, (*release.Release).Current)
		if err != nil {
			return nil, err
		}
		views := map[object.ID]drift.Views{}
		for _, o := range old.Content.Objects {
			t, _ := s.Client.Type(ctx, o.APIVersion(), o.Kind()) // Without one, lists are compared by their content.
			unchanged := manifest.Normalize(o, t)
			views[o.ID()] = drift.Views{State: o, Accepted: unchanged, Running: unchanged, Type: t}
		}
		for _, o := range next.Content.Objects {
			v := views[o.ID()]
			v.Package = o
			views[o.ID()] = v
		}
		found := drift.Compare(slices.Collect(maps.Values(views)), s.OptionsFor(old, drift.Options{ThreeWay: true})).Flat()
		return slices.DeleteFunc(found, func(f drift.Finding) bool { return f.Class == drift.ClassDrift }), nil
	})
}
