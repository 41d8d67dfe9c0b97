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

// Driver returns the program that runs a release's installer by itself, or the zero Driver. It takes the release's running objects.
func (s *Session) Driver(ctx context.Context, record *release.Record, running []object.Object) release.Driver {
	driverOf := installers.Of(record.Release.Tool).DriverOf
	if driverOf == nil {
		return release.Driver{}
	}
	list := func(kind object.GroupKind) []object.Object { return s.listDriverKind(ctx, kind) }
	return driverOf(record.Release, slices.Concat(running, record.Content.Objects), list)
}

// listDriverKind lists a kind in the whole cluster, once for each workflow. A driver's objects are seldom in the release's
// namespace, so it lifts any confinement. It ignores errors: a user who may not list them is just not told of that driver.
func (s *Session) listDriverKind(ctx context.Context, kind object.GroupKind) []object.Object {
	objects, _ := s.driverObjects.Get(kind, func() (objects []object.Object, _ error) {
		kinds, _, _ := s.Client.StoredKinds(ctx)
		if resource, served := kinds[kind]; served {
			objects, _ = s.Client.Unconfined().List(ctx, resource, kube.Query{})
		}
		return objects, nil
	})
	return objects
}
