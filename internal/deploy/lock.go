package deploy

import (
	"cmp"
	"context"
	"errors"
	"time"

	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// locked does some work under the release's lock.
func (c *job) locked(ctx context.Context, work func(context.Context, *store.Writer) error) error {
	w, err := c.lock(ctx, c.history, c.action)
	if err != nil {
		return err
	}
	defer w.Abandon()
	if err = work(w.While(ctx), w); errors.Is(err, store.ErrLockLost) {
		return err
	}
	return errors.Join(err, c.unlock(ctx, w, unchanged))
}

func (r *run) lock(ctx context.Context, h *history, action release.Action) (*store.Writer, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// A write that is cut off may still arrive, and would leave a lock that nobody frees.
	ctx, cancel := afterward(ctx)
	defer cancel()
	return r.Store().Lock(ctx, h.Release, r.deployer.Actor, action, cmp.Or(r.deployer.Lease, store.DefaultLease))
}

// afterward returns a context for setting the record straight, which an interruption does not end.
func afterward(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
}

// unlock makes a last change to the head, even after an interruption, and clears what that leaves unnamed.
func (r *run) unlock(ctx context.Context, w *store.Writer, edit func(*release.Release)) error {
	ctx, cancel := afterward(ctx)
	defer cancel()
	defer w.Abandon()
	if err := w.Update(ctx, edit); err != nil {
		return err
	}
	if err := w.Sweep(ctx); err != nil {
		r.Warn("%v", err)
	}
	return w.Unlock(ctx, unchanged)
}

func unchanged(*release.Release) {}
