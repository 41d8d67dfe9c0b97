package inspect

import (
	"context"
	"time"

	"hull.dev/hull/internal/engine/audit"
	"hull.dev/hull/internal/engine/drift"
)

// AuditLog reads the cluster's audit log into the given one. It is called once, since that may come from a pipe.
type AuditLog func(*audit.Log) error

// Attribute returns a report that was just made, with the people that an audit log names, and the time that this covers.
func (n *Inspector) Attribute(ctx context.Context, found drift.Report, read AuditLog) (drift.Report, audit.Span, error) {
	finder, err := n.finderFor(ctx, audit.NewLogOf(found.EditedObjects(), nil), read)
	if err != nil {
		return found, audit.Span{}, err
	}
	return found.Attributed(finder), finder.Log.Span(), nil
}

// finderFor fills an empty log.
func (n *Inspector) finderFor(ctx context.Context, log *audit.Log, read AuditLog) (audit.Finder, error) {
	now := time.Now()
	kinds, _, err := n.Client.StoredKinds(ctx)
	if err != nil {
		return audit.Finder{}, err
	}
	return audit.Finder{Log: log, Kinds: kinds, Now: now}, read(log)
}
