package store

import (
	"context"
	"fmt"
	"time"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

const (
	// DefaultLease is how long a lock must go unrenewed before its holder counts as dead.
	DefaultLease = 15 * time.Second
	// DefaultLockTimeout is just long enough to tell a dead holder from a live one.
	DefaultLockTimeout = DefaultLease + 3*time.Second
)

// leaseOf returns a lock's lease. It is capped at the default, since other runs wait no longer than that.
func leaseOf(l release.Lock) time.Duration {
	if l.LeaseSeconds <= 0 || l.LeaseSeconds > DefaultLease.Seconds() {
		return DefaultLease
	}
	return time.Duration(l.LeaseSeconds * float64(time.Second))
}

// HeldError means that another run holds a release.
type HeldError struct {
	Name string
	Lock release.Lock
}

func (e *HeldError) Error() string { return fmt.Sprintf("release %s is locked by %s", e.Name, e.Lock) }

// Pulse tells a dead holder of a lock from a live one, by reading the lock several times. Its zero value is ready.
type Pulse struct {
	// seen is the lock as it was last read, and since is when it was first read with that beat.
	seen  release.Lock
	since time.Time
}

// Stopped takes a lock that has just been read, and reports whether it has gone unrenewed for its whole lease.
func (p *Pulse) Stopped(lock release.Lock) bool { return p.stoppedAt(lock, time.Now()) }

// stoppedAt counts only up to when the lock was asked for, so that a slow answer does not make its holder look dead.
func (p *Pulse) stoppedAt(lock release.Lock, asked time.Time) bool {
	renewed := lock.Token != p.seen.Token || lock.Beat != p.seen.Beat
	if renewed || p.since.IsZero() {
		p.seen = lock
		p.since = time.Now()
	}
	return asked.Sub(p.since) >= leaseOf(lock)
}

// AwaitFree returns the release as soon as it has no lock, or one whose holder
// is dead. It calls waiting once for each holder that it has to wait for.
func (s Store) AwaitFree(
	ctx context.Context, namespace, name string, timeout time.Duration, waiting func(release.Lock),
) (*release.Release, error) {
	var pulse Pulse
	start := time.Now()
	for {
		asked := time.Now()
		r, err := s.Get(ctx, namespace, name)
		if err != nil || r.Lock == nil {
			return r, err
		}
		if r.Lock.Token != pulse.seen.Token && timeout > 0 {
			waiting(*r.Lock)
		}
		dead := pulse.stoppedAt(*r.Lock, asked)
		if dead {
			return r, nil
		}
		if time.Since(start) >= timeout {
			return nil, &HeldError{name, *r.Lock}
		}
		if err := kube.Sleep(ctx, max(leaseOf(*r.Lock)/30, 20*time.Millisecond)); err != nil {
			return nil, err
		}
	}
}
