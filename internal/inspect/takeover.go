package inspect

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/release"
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

// Takeover reads a revision's objects, and returns nil unless Argo CD or Flux has applied some of them since.
func (s *Session) Takeover(ctx context.Context, record *release.Record) (*drift.Takeover, error) {
	live, err := s.ReadLive(ctx, record.Release.Tool, record.Content.Objects)
	if err != nil {
		return nil, err
	}
	views := live.Views(object.Refs(record.Content.Objects), record, nil)
	return drift.TakeoverOf(slices.Collect(maps.Values(views))), nil
}
