package deploy

import (
	"cmp"
	"context"
	"errors"
	"time"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// withLock does some work under the release's lock. The work's context ends if the lock is lost.
func withLock(ctx context.Context, r *Run, c Change, work func(context.Context, *store.Writer) error) error {
	w, err := lock(ctx, r, c.History, c.Action)
	if err != nil {
		return err
	}
	defer w.Abandon()
	err = work(w.While(ctx), w)
	if errors.Is(err, store.ErrLockLost) {
		return err
	}
	unlockErr := unlock(ctx, r, w, noEdit)
	return errors.Join(err, unlockErr)
}

// lock takes the release's lock. It fails with store.ErrChanged if the record is no longer as it was read, and the run starts over.
func lock(ctx context.Context, r *Run, h *History, action release.Action) (*store.Writer, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// A request that is cancelled may still arrive, and would leave a lock that nobody frees.
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	return r.Store().Lock(ctx, h.Release, r.deployer.Actor, action, cmp.Or(r.deployer.Lease, store.DefaultLease))
}

// unlock makes a last edit to the head, deletes the blobs that it no longer names, and frees the lock. It does so even after Ctrl-C.
func unlock(ctx context.Context, r *Run, w *store.Writer, edit headEdit) error {
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	defer w.Abandon()
	if err := w.Update(ctx, edit); err != nil {
		return err
	}
	if err := w.Sweep(ctx); err != nil {
		r.Warn("%v", err)
	}
	return w.Unlock(ctx, noEdit)
}

// updateHead edits the head, even after Ctrl-C, and keeps the lock.
func updateHead(ctx context.Context, w *store.Writer, edit headEdit) error {
	ctx, cancel := uninterruptible(ctx)
	defer cancel()
	return w.Update(ctx, edit)
}

// uninterruptible returns a context that Ctrl-C does not end, for the writes that keep the record true. It has a timeout of its own.
func uninterruptible(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
}
