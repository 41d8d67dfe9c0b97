package inspect

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/installers"
	"hull.dev/hull/internal/sys/parallel"
)

// ListForeign returns the releases of the installers other than hull.
func (s *Session) ListForeign(ctx context.Context, query release.Query) ([]*release.Release, error) {
	oneRelease := query.Name != "" && query.Namespace != ""
	indexed := s.inspector.Indexes != nil && !query.History
	if oneRelease && indexed {
		return s.inspector.Indexes.find(ctx, s.Client, query)
	}
	query.Cached = s.inspector.CachedLists
	return askForeign(s.Client, func(reader release.Reader) ([]*release.Release, error) { return reader.List(ctx, query) })
}

// askForeign asks the readers of the installers other than hull, all at once, and joins their answers in order of precedence.
func askForeign[T any](client *kube.Client, ask func(release.Reader) ([]T, error)) ([]T, error) {
	readers := installers.ForeignReaders(client)
	answers := make([][]T, len(readers))
	err := parallel.Each(readers, func(i int, reader release.Reader) (err error) {
		answers[i], err = ask(reader)
		return err
	})
	return slices.Concat(answers...), err
}

// readForeign fills in the record of another installer's revision.
func (s *Session) readForeign(ctx context.Context, record *release.Record) error {
	record.Finish(record.Release.Read(record))
	if record.Err != nil {
		return record.Err
	}
	content := &record.Content
	if record.Release.Tool.AsRendered {
		for _, objects := range content.Lists() {
			if err := s.Place(ctx, objects, record.Release.Marks().Namespace, builtInScope); err != nil {
				return err
			}
		}
		// Two manifests may have turned out to be one object, once both have their namespace.
		content.Objects = object.Distinct(content.Objects)
	}
	for _, o := range content.Objects {
		content.Inventory = append(content.Inventory, release.InventoryEntry{Ref: o.Ref()})
	}
	return nil
}

// builtInScope answers from hull's own table of kinds, for a kind that the cluster no longer serves.
func builtInScope(o object.Object, _ error) (namespaced bool, err error) {
	return !schema.ClusterScoped(o.APIVersion(), o.Kind()), nil
}
