package plan

import (
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// The inventory lists the objects that may be the release's. A run stores it
// before its first write, so that a later run can clean up after a crash, and
// again at its end.

// InventoryDuring returns the inventory to store while the plan is carried out, given the one before.
// It has both the objects that the plan may create and those that it has yet to delete.
func (p Plan) InventoryDuring(before []release.InventoryEntry) []release.InventoryEntry {
	createdByRelease := map[object.ID]bool{}
	for _, entry := range before {
		createdByRelease[entry.ID()] = !entry.Borrowed
	}
	var inventory []release.InventoryEntry
	for _, step := range p.Where((*Step).inInventory) {
		// An object that was there before the release is borrowed until a revision with it
		// is deployed. If this run fails, no later run may delete it.
		notOurs := step.Adopts || !createdByRelease[step.Ref.ID()]
		wasThere := step.Running.Exists() && notOurs
		borrowed := step.entry.Borrowed || wasThere
		inventory = append(inventory, release.InventoryEntry{Ref: step.Ref, Borrowed: borrowed, KeptFor: step.entry.KeptFor})
	}
	return inventory
}

// InventoryAfter returns the inventory once the plan has been carried out.
func (p Plan) InventoryAfter() []release.InventoryEntry {
	var inventory []release.InventoryEntry
	for _, step := range p.Only(Create, Update, Replace, None, Keep, Move).Where((*Step).inInventory) {
		entry := step.entry
		entry.Ref = step.Ref
		inventory = append(inventory, entry)
	}
	return inventory
}

func (s *Step) inInventory() bool { return !s.Shared && !s.ListedOnly }
