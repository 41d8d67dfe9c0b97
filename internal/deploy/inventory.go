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
func inventoryDuring(c Change) []release.InventoryEntry {
	objects := c.Steps.InventoryDuring(c.History.objectInventory())
	inventory := withEntries(objects, hookEntries(&c.Content), c.oldHooks)
	inventory = c.Steps.TieSecretsToPVCs(inventory, c.History.newest.Inventory())
	// An undo would run the deployed revision's hooks.
	return withEntries(inventory, hookEntries(&c.History.deployed.Content))
}

// inventoryAfter is the inventory of a revision that has been deployed.
func inventoryAfter(c Change, done *Journal) []release.InventoryEntry {
	inventory := withEntries(done.Steps.InventoryAfter(), hookEntries(&c.Content), done.oldHooks)
	return done.Steps.TieSecretsToPVCs(inventory, c.History.newest.Inventory())
}

// inventoryAfterUndo is the inventory from before the failed run, and what that run created and its undo has kept.
func inventoryAfterUndo(h *History, undone *Journal) []release.InventoryEntry {
	created := undone.Steps.Where((*plan.Step).CleansUp)
	inventory := created.InventoryAfter()
	for _, earlier := range h.newest.Inventory() {
		isListed := slices.ContainsFunc(inventory, func(entry release.InventoryEntry) bool { return entry.ID() == earlier.ID() })
		if !isListed {
			inventory = append(inventory, earlier)
		}
	}
	inventory = withEntries(inventory, hookEntries(&h.deployed.Content))
	return undone.Steps.TieSecretsToPVCs(inventory, h.newest.Inventory())
}

// withEntries adds the objects that the inventory does not list yet. Of each it takes only the name, and whether it is a hook's.
func withEntries(inventory []release.InventoryEntry, more ...[]release.InventoryEntry) []release.InventoryEntry {
	inventory = slices.Clone(inventory)
	listed := map[object.ID]bool{}
	for _, entry := range inventory {
		listed[entry.ID()] = true
	}
	for _, entry := range slices.Concat(more...) {
		if !listed[entry.ID()] {
			listed[entry.ID()] = true
			inventory = append(inventory, release.InventoryEntry{Ref: entry.Ref, Hook: entry.Hook})
		}
	}
	return inventory
}

// hookEntries returns an entry for each object of the content's hooks and tests.
func hookEntries(content *release.Content) []release.InventoryEntry {
	var entries []release.InventoryEntry
	for _, o := range content.HookObjects() {
		entries = append(entries, release.InventoryEntry{Ref: o.Ref(), Hook: true})
	}
	return entries
}

func isHookEntry(entry release.InventoryEntry) bool { return entry.Hook }

func refsOf(inventory []release.InventoryEntry) []object.Ref {
	refs := make([]object.Ref, len(inventory))
	for i, entry := range inventory {
		refs[i] = entry.Ref
	}
	return refs
}
