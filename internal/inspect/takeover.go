package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/applied"
)

// OutdatedError refuses to write from a record whose objects Argo CD or Flux has applied since.
type OutdatedError struct {
	object.Owner
	Takeover *drift.Takeover
}

func (e *OutdatedError) Error() string {
	return fmt.Sprintf("the record of release %s in namespace %s is outdated: %s", e.Name, e.Namespace, e.Takeover)
}

// CheckCurrent returns an *OutdatedError if the views of a release's objects show a takeover.
func CheckCurrent(owner object.Owner, views []drift.Views) error {
	if takeover := drift.TakeoverOf(views); takeover != nil {
		return &OutdatedError{owner, takeover}
	}
	return nil
}

// noteSyncs sets SyncedBy for each object that Argo CD or Flux has applied since the record's revision.
func noteSyncs(views map[object.ID]drift.Views, record *release.Record) {
	outdated := setSyncedBy(views, func(running object.Object) object.Owner { return applied.Since(running, record) })
	if outdated {
		// The tool is active, so its older syncs count too: a sync that changes nothing leaves the old time in managedFields.
		setSyncedBy(views, applied.SyncedBy)
	}
}

// setSyncedBy reports whether any of the syncs that it has found outdates the record.
func setSyncedBy(views map[object.ID]drift.Views, syncedBy func(running object.Object) object.Owner) (outdated bool) {
	for id, v := range views {
		v.SyncedBy = syncedBy(v.Running)
		if v.Synced() {
			views[id] = v
			outdated = outdated || v.Outdates()
		}
	}
	return outdated
}

// NoteInventories sets SyncedBy for each object that the inventory of an Application or a Kustomization lists. It is
// for the views of an outdated record, since a sync that has never changed an object may have left no trace on it.
func (s *Session) NoteInventories(ctx context.Context, views map[object.ID]drift.Views) error {
	inventories, unreadable, err := s.Inventories(ctx)
	for _, why := range unreadable {
		s.Warn("cannot tell whether Argo CD or Flux uses more of the objects, since hull cannot read %s", why)
	}
	for _, inventory := range inventories {
		for id, item := range inventory.Items {
			v := views[id]
			isUsed := v.Running.Exists() && !item.LeftGit
			if isUsed && !v.Synced() {
				v.SyncedBy = object.Owner{Tool: inventory.Tool, Name: inventory.Name}
				views[id] = v
			}
		}
	}
	return err
}

// Takeover reads a revision's objects, and returns nil unless Argo CD or Flux has applied some of them since.
func (s *Session) Takeover(ctx context.Context, record *release.Record) (*drift.Takeover, error) {
	live, err := s.ReadLive(ctx, record.Release.Tool, record.Content.Objects)
	if err != nil {
		return nil, err
	}
	return live.takeover(record), nil
}

func (live *Live) takeover(record *release.Record) *drift.Takeover {
	views := live.Views(object.Refs(record.Content.Objects), record, nil)
	return drift.TakeoverOf(slices.Collect(maps.Values(views)))
}
