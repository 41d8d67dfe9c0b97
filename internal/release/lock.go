package release

import (
	"context"
	"fmt"
	"time"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/kube"
)

const (
	// DefaultLease is how long a lock must go unrenewed before its holder counts as dead.
	DefaultLease = 15 * time.Second
	// DefaultLockTimeout is just long enough to tell a dead holder from a live one.
	DefaultLockTimeout = DefaultLease + 3*time.Second
)

// Lock is held by the one run that may write to a release.
type Lock struct {
	// Token tells one run from another.
	Token  string    `json:"token"`
	Holder string    `json:"holder"`
	Action Action    `json:"action"`
	Since  time.Time `json:"since"`
	// Beat counts up while the holder lives. Others watch it stand still for
	// the lease, by their own clock, so no two clocks are ever compared.
	Beat         int     `json:"beat"`
	LeaseSeconds float64 `json:"leaseSeconds"`
}

func (l Lock) lease() time.Duration {
	if l.LeaseSeconds <= 0 || l.LeaseSeconds > DefaultLease.Seconds() {
		return DefaultLease
	}
	return time.Duration(l.LeaseSeconds * float64(time.Second))
}

func (l Lock) String() string {
	return document.Printable(fmt.Sprintf("%s (%s, since %s)", l.Holder, l.Action, l.Since.Format(time.RFC3339)))
}

// HeldError means that another run holds a release.
type HeldError struct {
	Name string
	Lock Lock
}

func (e *HeldError) Error() string { return fmt.Sprintf("release %s is locked by %s", e.Name, e.Lock) }

// AwaitFree returns the release as soon as it has no lock, or one whose holder
// is dead. It calls waiting once for each holder that it has to wait for.
func (s Store) AwaitFree(ctx context.Context, namespace, name string, timeout time.Duration, waiting func(Lock)) (*Release, error) {
	var seen Lock
	var seenAt time.Time
	for start := time.Now(); ; {
		asked := time.Now()
		r, err := s.Get(ctx, namespace, name)
		if err != nil || r.Lock == nil {
			return r, err
		}
		if r.Lock.Token != seen.Token && timeout > 0 {
			waiting(*r.Lock)
		}
		if r.Lock.Token != seen.Token || r.Lock.Beat != seen.Beat || seenAt.IsZero() {
			seen, seenAt = *r.Lock, time.Now()
		} else if asked.Sub(seenAt) >= seen.lease() {
			return r, nil
		}
		if time.Since(start) >= timeout {
			return nil, &HeldError{name, seen}
		}
		if err := kube.Sleep(ctx, max(seen.lease()/30, 20*time.Millisecond)); err != nil {
			return nil, err
		}
	}
}
