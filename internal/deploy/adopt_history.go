package deploy

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
	"hull.dev/hull/internal/sys/parallel"
)

// This file turns Helm's revisions into hull's.

// readHelmHistory reads Helm's revisions, oldest first. It needs the deployed one and those after it.
// An older one that cannot be read is left out, with a warning.
func readHelmHistory(ctx context.Context, r *Run, helms *release.Release) ([]*release.Record, error) {
	firstNeeded := cmp.Or(helms.Deployed(), helms.Newest()).Number
	var records []*release.Record
	for _, revision := range helms.Revisions {
		record, err := r.Load(ctx, helms, revision)
		_, corrupt := errors.AsType[*release.CorruptError](err)
		if corrupt && revision.Number < firstNeeded {
			r.Warn("%v", err)
			continue
		}
		if err != nil {
			return nil, err
		}
		if record.Revision.Status == release.Pending {
			record.Revision.Status = release.Interrupted
		}
		records = append(records, record)
	}
	return records, nil
}

// currentRecords returns the revision that best describes what is running, and all revisions whose objects may still be there.
// Those are the deployed one and the attempts after it. If none was ever deployed, they are the newest, and all.
func currentRecords(records []*release.Record) (state *release.Record, current []*release.Record) {
	i := slices.IndexFunc(records, func(record *release.Record) bool { return record.Revision.Status == release.Deployed })
	if i < 0 {
		return records[len(records)-1], records
	}
	return records[i], records[i:]
}

// accumulateInventories gives each revision the objects of those before it too, since what a failed upgrade created is still there.
func accumulateInventories(records []*release.Record) {
	var inventory []release.InventoryEntry
	for _, record := range records {
		inventory = withEntries(inventory, record.Content.Inventory)
		record.Content.Inventory = withEntries(inventory, hookEntries(&record.Content))
	}
}

// keptByHelm returns the objects of any revision that have a keep policy. Helm has left them in the cluster if the chart dropped them.
func keptByHelm(records []*release.Record) []release.InventoryEntry {
	var kept []release.InventoryEntry
	for _, record := range slices.Backward(records) {
		for _, o := range record.Content.Objects {
			if o.HasKeepPolicy() {
				kept = append(kept, release.InventoryEntry{Ref: o.Ref()})
			}
		}
	}
	return withEntries(nil, kept)
}

// storeHelmHistory writes Helm's revisions as hull's record, or the newest of them if there are too many.
func storeHelmHistory(ctx context.Context, w *store.Writer, records []*release.Record, helms *release.Release) error {
	records = records[max(len(records)-release.MaxHistory, 0):]
	revisions := make([]release.Revision, len(records))
	err := parallel.Each(records, func(i int, record *release.Record) (err error) {
		revisions[i] = record.Revision
		if revisions[i].Content, err = w.Put(ctx, record.Content); err != nil {
			return err
		}
		if record.Revision.Status == release.Deployed {
			revisions[i].Outcome, err = w.Put(ctx, record.Outcome)
		}
		return err
	})
	if err != nil {
		return err
	}
	return w.Update(ctx, func(head *release.Release) {
		head.Revisions = revisions
		head.Adopted = helms.Newest().Number
		head.ServerSide = helms.ServerSide
		head.Uninstalling = helms.Uninstalling
		head.Labels = helms.Labels
	})
}
