package watch

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"hull.dev/hull/internal/engine/audit"
)

// AuditSource has a follower read one file of an audit log, until ctx ends.
type AuditSource func(ctx context.Context, follower audit.Follower)

// auditState is a cluster's audit log, as far as it has been read.
type auditState struct {
	log *audit.Log
	// behind counts the files that have not yet been read to their end once. A part of a log could give a wrong name.
	behind atomic.Int64
}

// followAuditLog reads the cluster's audit log in the background, and starts a round whenever that has new writes.
func (f *follower) followAuditLog(ctx context.Context) {
	if len(f.AuditLog) == 0 {
		return
	}
	f.audit = &auditState{log: audit.NewLog()}
	f.audit.behind.Store(int64(len(f.AuditLog)))
	for _, follow := range f.AuditLog {
		once := sync.OnceFunc(func() { f.audit.behind.Add(-1) })
		go follow(ctx, audit.Follower{Log: f.audit.log, CaughtUp: func() {
			once()
			f.queue.incoming.Add(task{kind: startRound})
		}})
	}
}

// attribute names the people in a view that is about to be published. The follower's own entries stay without
// them, so each round matches them again, and a line that comes late still counts.
func (f *follower) attribute(v *view) {
	if f.audit == nil || f.audit.behind.Load() > 0 {
		return
	}
	for key, entry := range v.entries {
		if len(entry.Found.Edits()) == 0 {
			continue
		}
		// The server may log a request only after hull has seen its effect. Wait for that line, so that a finding comes with its name.
		time.Sleep(time.Until(entry.compared.Add(2 * audit.PollInterval)))
		named := *entry
		named.Found.Findings = entry.Found.Attributed(audit.Finder{Log: f.audit.log, Kinds: f.kinds, Now: entry.compared})
		v.entries[key] = &named
	}
	v.rest = v.rest.Attributed(audit.Finder{Log: f.audit.log, Kinds: f.kinds})
}
