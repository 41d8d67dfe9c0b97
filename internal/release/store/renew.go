package store

import (
	"context"
	"fmt"
	"time"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

// outageLimit is how long a run goes on trying to renew its lock. It writes nothing meanwhile.
const outageLimit = 2 * time.Minute

// ensureHeld returns nil once the lock is known to be this run's, and renews it first if half its lease has passed. It is called
// before each write, since a process that was suspended wakes with writes ready to go, before any timer has fired.
func (w *Writer) ensureHeld(ctx context.Context) error {
	for w.lost.Err() == nil {
		// Ask both clocks: the monotonic one stops while a laptop sleeps, and the wall clock can be set back.
		sent := *w.renewed.Load()
		if max(time.Since(sent), time.Since(sent.Round(0))) < w.lease/2 {
			return nil
		}
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		renewed := w.renew(ctx) // Even a good answer may come late, so the loop checks the clock again.
		if !renewed {
			_ = kube.Sleep(ctx, w.lease/15)
		}
	}
	return context.Cause(w.lost)
}

// keepAlive renews the lock a little before half its lease has passed, so that no write
// has to wait for that. After a failure it tries again at each tick.
func (w *Writer) keepAlive() {
	for kube.Sleep(w.lost, w.lease/30) == nil {
		if time.Since(*w.renewed.Load()) >= w.lease*13/30 {
			w.renew(w.lost)
		}
	}
}

// renew reports whether the lock is still this run's. An outage does not lose it:
// the write is a compare-and-swap, so the first one that gets through tells who holds it.
func (w *Writer) renew(ctx context.Context) bool {
	attempt, cancel := context.WithTimeout(context.WithoutCancel(ctx), max(w.lease, time.Second))
	defer cancel()
	began := time.Now()
	err := w.Update(attempt, func(*release.Release) {})
	if err == nil {
		w.failingSince.Store(nil)
		return true
	}
	w.failingSince.CompareAndSwap(nil, &began)
	since := w.failingSince.Load() // It is nil if another renewal has just succeeded.
	tooLong := since != nil && time.Since(*since) > outageLimit
	if tooLong || !kube.Transient(err) {
		w.lose(fmt.Errorf("%w: %v", ErrLockLost, err)) //nolint:errorlint // The cause must not read as the run's own failure.
	}
	return false
}
