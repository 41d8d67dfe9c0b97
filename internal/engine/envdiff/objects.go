package envdiff

import (
	"cmp"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
)

// compareObjects pairs the objects of the two sides, and compares each pair.
func (c *comparison) compareObjects() {
	from, to := c.from.Views, c.to.Views
	// An object of a render may name no namespace, and is then in its release's.
	namespaceOf := func(side *Side, id object.ID) string { return cmp.Or(id.Namespace, side.Namespace) }
	inSamePlace := func(f, t object.ID) bool {
		return f.GroupKind == t.GroupKind && c.aliases.Same(namespaceOf(c.from, f), namespaceOf(c.to, t))
	}
	pairs := pairUp(idsOf(from), idsOf(to),
		func(f, t object.ID) bool { return f == t },
		func(f, t object.ID) bool { return f.Name == t.Name && inSamePlace(f, t) },
		func(f, t object.ID) bool { return inSamePlace(f, t) && c.aliases.Same(f.Name, t.Name) })
	at := func(views []drift.Views, i int) drift.Views {
		if i < 0 {
			return drift.Views{}
		}
		return views[i]
	}
	for _, pair := range pairs {
		c.compareObject(at(from, pair.From), at(to, pair.To))
	}
	slices.SortFunc(c.resources, func(a, b Resource) int { return a.ID().Compare(b.ID()) })
	slices.Sort(c.unreadable)
	slices.Sort(c.byNamespace)
}

func idsOf(views []drift.Views) []object.ID {
	ids := make([]object.ID, len(views))
	for i, v := range views {
		ids[i] = v.Ref().ID()
	}
	return ids
}

// compareObject takes zero views for a side whose release lacks the object.
func (c *comparison) compareObject(from, to drift.Views) {
	ref := cmp.Or(to.State, from.State).Ref()
	ignored := slices.Concat(c.ignore.Patterns(from.State.ID()), c.ignore.Patterns(to.State.ID()))
	// A Job that has deleted itself counts as it was made.
	for _, v := range []*drift.Views{&from, &to} {
		if v.Expired() {
			v.Running = v.State
		}
	}
	switch err := cmp.Or(from.Unreadable, to.Unreadable); {
	case ignored.Match(nil):
	case err != nil:
		c.unreadable = append(c.unreadable, c.masker.Text(fmt.Sprintf("%s of %s: %v", ref, c.to.Name, err)))
	case from.Running.Exists() && to.Running.Exists():
		if fields := c.compareFields(from, to, ignored); len(fields) > 0 {
			c.resources = append(c.resources, Resource{Ref: ref, Status: Differs, Fields: fields})
		}
	case from.Running.Exists():
		c.resources = append(c.resources, Resource{Ref: from.Ref(), Status: OnlyFrom, Deleted: to.State.Exists()})
	case to.Running.Exists():
		c.resources = append(c.resources, Resource{Ref: ref, Status: OnlyTo, Deleted: from.State.Exists()})
	}
}
