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
	if f.queue.isDue(regroup) || f.queue.isDue(searchRecords) {
		seen, inRelease := f.seenObjects(), f.objectsOfReleases().Has
		if err := f.searchRecords(ctx, s, inspect.ReleasesNamedBy(seen, inRelease)); err != nil {
			return err
		}
		f.regroup(seen, inRelease)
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

// searchRecords finds out which of the releases that objects name are gone. It asks only if those, or the records, have changed.
func (f *follower) searchRecords(ctx context.Context, s *inspect.Session, named sets.Set[object.Owner]) error {
	if named.Equal(f.searched) && !f.queue.isDue(searchRecords) {
		return nil
	}
	gone, err := s.FindGone(ctx, f.Scope.Namespace, named)
	if err != nil {
		return err
	}
	f.searched, f.gone = named, gone
	f.queue.done(searchRecords)
	return nil
}

func (f *follower) hasSearchedFor(name string) bool {
	return slices.ContainsFunc(f.searched.UnsortedList(), func(owner object.Owner) bool { return owner.Name == name })
}

// regroup sorts the objects that are in no release, from what the streams have seen.
// A group whose members or inventory have changed becomes due, and one that has none left is dropped.
func (f *follower) regroup(seen []applied.Seen, inRelease func(object.ID) bool) {
	before := map[Key]applied.Group{}
	for _, group := range f.rest.Groups {
		before[f.keyOf(group.Owner)] = group
	}
	f.rest = inspect.SortRest(seen, f.inventories(), f.Scope.Namespace, inRelease, f.gone)
	for _, group := range f.rest.Groups {
		key := f.keyOf(group.Owner)
		if !before[key].Equal(group) {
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

// inventories returns those of the whole cluster, since they are seldom in the namespace of their objects.
func (f *follower) inventories() (inventories []applied.Inventory) {
	for s, open := range f.streams {
		if s.namespace != "" || !applied.HasInventory(s.GroupKind()) {
			continue
		}
		for _, c := range open.known {
			inventories = append(inventories, *c.inventory)
		}
	}
	return inventories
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
