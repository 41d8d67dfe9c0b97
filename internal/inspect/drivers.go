package inspect

import (
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/installers"
)

// Driver returns the program that runs a release's installer by itself, or the zero Driver. It takes the release's running objects.
func (s *Session) Driver(ctx context.Context, record *release.Record, running []object.Object) release.Driver {
	driverOf := installers.Of(record.Release.Tool).DriverOf
	if driverOf == nil {
		return release.Driver{}
	}
	list := func(kind object.GroupKind) []object.Object {
		return s.listDriverKind(ctx, driverKind{GroupKind: kind}).objects // A user who may not list them is just not told of that driver.
	}
	// The recorded objects come first, so that an edit of their labels cannot choose the rules that accept it.
	return driverOf(record.Release, slices.Concat(record.Content.Objects, running), list)
}

// DriverPolicy returns a policy that accepts what a release's driver is told to ignore. Unevaluated names the rules that it lacks.
func (s *Session) DriverPolicy(ctx context.Context, driver release.Driver) (policy drift.Policy, unevaluated []string) {
	id := driver.Settings
	if id.Name == "" {
		return nil, nil
	}
	listed := s.listDriverKind(ctx, driverKind{id.GroupKind, id.Namespace})
	if listed.unlisted != "" {
		return nil, []string{fmt.Sprintf("any that the %s %s %s has: %s", driver.Title, id.Kind, id.Name, listed.unlisted)}
	}
	for _, settings := range listed.objects {
		if settings.ID() == id {
			return drift.PolicyOf(settings)
		}
	}
	return nil, nil
}

// driverKind is a kind in one namespace, or in the whole cluster for "".
type driverKind struct {
	object.GroupKind
	namespace string
}

// driverList is the objects of a driverKind, or why they could not be listed.
type driverList struct {
	objects  []object.Object
	unlisted string
}

// listDriverKind lists a kind once for each workflow.
// A driver's objects are seldom in the release's namespace, so it lifts any confinement.
func (s *Session) listDriverKind(ctx context.Context, kind driverKind) driverList {
	listed, _ := s.driverObjects.Get(kind, func() (driverList, error) {
		kinds, _, _ := s.Client.StoredKinds(ctx)
		resource, served := kinds[kind.GroupKind]
		if !served {
			return driverList{}, nil
		}
		objects, err := s.Client.Unconfined().List(ctx, resource, kube.Query{Namespace: kind.namespace})
		if err != nil {
			return driverList{unlisted: Unlisted(resource, err)}, nil
		}
		return driverList{objects: objects}, nil
	})
	return listed
}
