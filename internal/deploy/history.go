package deploy

import (
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// History is a release's record as a workflow read it at its start. The run's own writes do not show in it.
type History struct {
	*release.Release
	// deployed and newest are those two revisions with their content. They are empty, not nil, where there is no such revision.
	deployed, newest *release.Record
}

func (h *History) isDeployed() bool { return h.Deployed() != nil }

// isClean reports whether a revision is deployed, and no run has left half-done work since.
func (h *History) isClean() bool { return h.isDeployed() && !h.needsRewrite() }

// needsRewrite reports whether the objects may have fields that the deployed revision's manifest does not show.
func (h *History) needsRewrite() bool { return h.Unfinished() || h.deployed.ContentLost }

// latest is the deployed revision or, if there is none, the last attempt.
func (h *History) latest() *release.Record {
	if h.isDeployed() {
		return h.deployed
	}
	return h.newest
}

// objectInventory returns the release's inventory, without the objects of its hooks.
func (h *History) objectInventory() []release.InventoryEntry {
	return slices.DeleteFunc(slices.Clone(h.newest.Inventory()), isHookEntry)
}

// hookInventory returns the objects of the release's hooks that may be in the cluster.
func (h *History) hookInventory() []release.InventoryEntry {
	return slices.DeleteFunc(slices.Clone(h.newest.Inventory()), func(entry release.InventoryEntry) bool { return !entry.Hook })
}

// openHistory reads hull's record of a release or, if hull has none, another installer's. Where none has one, it is empty.
func openHistory(ctx context.Context, r *Run, target inspect.Target, options Options) (*History, error) {
	h, err := openOwnHistory(ctx, r, target, options)
	if err != nil || len(h.Revisions) > 0 {
		return h, err
	}
	foreign, err := r.ListForeign(ctx, release.Query{Namespace: target.Namespace, Name: target.Name})
	if len(foreign) > 0 && foreign[0].Newest().Status != release.Uninstalled {
		return loadHistory(ctx, r, foreign[0])
	}
	return h, err
}

// openOwnHistory waits until nobody is writing to hull's record, and reads it. A dry run does not wait.
func openOwnHistory(ctx context.Context, r *Run, target inspect.Target, options Options) (*History, error) {
	if err := release.CheckName(target.Name); err != nil {
		return nil, err
	}
	var head *release.Release
	err := r.WhileDiscovering(ctx, func() (err error) {
		head, err = readHead(ctx, r, target, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	return loadHistory(ctx, r, head)
}

func readHead(ctx context.Context, r *Run, target inspect.Target, options Options) (*release.Release, error) {
	if options.isDryRun() {
		return r.Store().Get(ctx, target.Namespace, target.Name)
	}
	return r.Store().AwaitFree(ctx, target.Namespace, target.Name, options.LockTimeout, func(held release.Lock) {
		r.Note("Release %s is locked by %s. Waiting up to %s.", target.Name, held, options.LockTimeout)
		r.Waiting(ready.Progress{})
	})
}

// loadHistory reads the content of the head's deployed and newest revisions.
func loadHistory(ctx context.Context, r *Run, head *release.Release) (_ *History, err error) {
	h := &History{Release: head, deployed: &release.Record{Release: head}, newest: &release.Record{Release: head}}
	if h.isDeployed() {
		if h.deployed, err = loadOrSalvage(ctx, r, head, *head.Deployed()); err != nil {
			return nil, err
		}
		h.newest = h.deployed
	}
	if head.Newest() != head.Deployed() {
		h.newest, err = loadOrSalvage(ctx, r, head, *head.Newest())
	}
	return h, err
}

// loadOrSalvage reads a revision. If the run salvages, it goes on without a blob that is lost, so that the release is not stuck for good.
func loadOrSalvage(ctx context.Context, r *Run, head *release.Release, revision release.Revision) (*release.Record, error) {
	record, err := r.Load(ctx, head, revision)
	if !r.salvages || !errors.Is(err, store.ErrPartMissing) {
		return record, err
	}
	r.Warn("%v; going on with the rest of it", err)
	hasOutcome := revision.Outcome.ID != "" && !record.OutcomeLost
	if !record.ContentLost || hasOutcome { // Either one has the inventory.
		return record, nil
	}

	// The inventory of the last revision before it that can be read is the best guess.
	for _, earlier := range slices.Backward(head.Revisions) {
		other, err := r.Load(ctx, head, earlier)
		if err == nil && earlier.Number < revision.Number {
			record.Content.Inventory = other.Inventory()
			break
		}
	}
	r.Warn("objects that revision %d added to %s are not known, and will not be pruned or deleted", revision.Number, head.Name)
	return record, nil
}
