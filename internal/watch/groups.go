package watch

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release/applied"
)

// compareGroups brings the objects that are in no release up to date, if the scope has them.
func (f *follower) compareGroups(ctx context.Context, s *inspect.Session, pods *inspect.PodLists) error {
	if !f.Scope.Everything {
		return nil
	}
	if f.queue.isDue(readInventories) {
		inventories, unreadable, err := s.Inventories(ctx)
		if err != nil {
			return err
		}
		f.inventories = inventories
		f.rest.Unreadable = unreadable
		f.queue.done(readInventories)
		f.queue.add(regroup)
	}
	if f.queue.isDue(regroup) {
		f.regroup()
		f.queue.done(regroup)
	}
	due := slices.DeleteFunc(slices.Clone(f.rest.Groups), func(g applied.Group) bool {
		return !f.queue.due.Has(task{compareOne, f.keyOf(g.Owner)})
	})
	var found results
	err := s.EachGroup(ctx, due, f.watcher.driftOptions(), pods, func(c inspect.Comparison) { found.add(f.resultOf(ctx, s, c)) })
	f.storeAll(&found)
	return err
}

// regroup sorts the objects that are in no release, from what the streams have seen.
// A group whose members have changed becomes due, and one that has none left is dropped.
func (f *follower) regroup() {
	before := map[Key][]object.Ref{}
	for _, group := range f.rest.Groups {
		before[f.keyOf(group.Owner)] = group.Refs
	}
	sorted := inspect.SortRest(f.seenObjects(), f.inventories, f.Scope.Namespace, f.objectsOfReleases().Has)
	f.rest.Groups, f.rest.Unmanaged = sorted.Groups, sorted.Unmanaged
	for _, group := range f.rest.Groups {
		key := f.keyOf(group.Owner)
		if !slices.Equal(before[key], group.Refs) {
			f.queue.compare(key)
		}
		delete(before, key)
	}
	for key := range before {
		f.store(result{key: key})
	}
}

func (f *follower) seenObjects() (seen []applied.Seen) {
	for _, open := range f.streams {
		for _, c := range open.known {
			if c.seen != nil {
				seen = append(seen, *c.seen)
			}
		}
	}
	return seen
}

func (f *follower) objectsOfReleases() sets.Set[object.ID] {
	ids := sets.New[object.ID]()
	for key, t := range f.releases {
		if key.isGroup() {
			continue
		}
		for id := range t.objects {
			ids.Insert(id)
		}
	}
	return ids
}
