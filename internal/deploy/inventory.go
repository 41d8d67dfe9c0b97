package deploy

import (
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
)

// A revision's inventory lists every object that may be the release's in the cluster. Later runs prune by it,
// so an object goes in before it is created, and comes out only once it is known to be gone.

// inventoryDuring is the inventory of a pending revision: all that exists, or may be created, while the change runs.
func inventoryDuring(c Change) []release.Holding {
	objects := c.Steps.HoldingsDuring(c.History.objectInventory())
	inventory := withEntries(objects, hookEntries(&c.Content), c.oldHooks)
	inventory = c.Steps.Remembering(inventory, c.History.newest.Holdings())
	// An undo would run the deployed revision's hooks.
	return withEntries(inventory, hookEntries(&c.History.deployed.Content))
}

// inventoryAfter is the inventory of a revision that has been deployed.
func inventoryAfter(c Change, done *Journal) []release.Holding {
	inventory := withEntries(done.Steps.HoldingsAfter(), hookEntries(&c.Content), done.oldHooks)
	return done.Steps.Remembering(inventory, c.History.newest.Holdings())
}

// inventoryAfterUndo is the inventory from before the failed run, and what that run created and its undo has kept.
func inventoryAfterUndo(h *History, undone *Journal) []release.Holding {
	created := undone.Steps.Where(func(s *plan.Step) bool { return !s.Restores && !s.Own() })
	inventory := created.HoldingsAfter()
	for _, earlier := range h.newest.Holdings() {
		isListed := slices.ContainsFunc(inventory, func(entry release.Holding) bool { return entry.ID() == earlier.ID() })
		if !isListed {
			inventory = append(inventory, earlier)
		}
	}
	inventory = withEntries(inventory, hookEntries(&h.deployed.Content))
	return undone.Steps.Remembering(inventory, h.newest.Holdings())
}

// withEntries adds the objects that the inventory does not list yet. Of each it takes only the name, and whether it is a hook's.
func withEntries(inventory []release.Holding, more ...[]release.Holding) []release.Holding {
	inventory = slices.Clone(inventory)
	listed := map[object.ID]bool{}
	for _, entry := range inventory {
		listed[entry.ID()] = true
	}
	for _, entry := range slices.Concat(more...) {
		if !listed[entry.ID()] {
			listed[entry.ID()] = true
			inventory = append(inventory, release.Holding{Ref: entry.Ref, Hook: entry.Hook})
		}
	}
	return inventory
}

// hookEntries returns an entry for each object of the content's hooks and tests.
func hookEntries(content *release.Content) []release.Holding {
	var entries []release.Holding
	for _, o := range content.HookObjects() {
		entries = append(entries, release.Holding{Ref: o.Ref(), Hook: true})
	}
	return entries
}

func isHookEntry(entry release.Holding) bool { return entry.Hook }

func refsOf(inventory []release.Holding) []object.Ref {
	refs := make([]object.Ref, len(inventory))
	for i, entry := range inventory {
		refs[i] = entry.Ref
	}
	return refs
}
