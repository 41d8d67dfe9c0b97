package store

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
)

var (
	// ErrChanged means that someone else got to the release first. What was
	// planned from its head must be planned again.
	ErrChanged = errors.New("the release changed before it could be locked")
	// ErrLockLost means that the run no longer holds the lock, or cannot tell. It must stop.
	ErrLockLost = errors.New("lost the lock on the release")

	writeOptions = kube.WriteOptions{Manager: object.Hull}
)

// Writer holds a release's lock, and renews it until Unlock, Purge or Abandon.
type Writer struct {
	store Store
	owner object.Owner
	token string
	lease time.Duration

	// lost ends when the lock is lost or given up. Its cause wraps ErrLockLost.
	lost context.Context
	lose context.CancelCauseFunc
	// renewed is when the last successful write of the head was sent.
	renewed atomic.Pointer[time.Time]
	// failingSince is when renewals began to fail, or nil.
	failingSince atomic.Pointer[time.Time]

	// madeHead says that the release had no record before this run.
	madeHead bool

	mu   sync.Mutex
	head *release.Release
	// put holds the ID of each blob that this run has begun to store.
	put []string
}

// Lock takes the lock of a release that AwaitFree returned, provided that
// nothing about it has changed since. A revision that a dead holder left
// pending becomes interrupted.
func (s Store) Lock(ctx context.Context, r *release.Release, holder string, action release.Action, lease time.Duration) (*Writer, error) {
	lease = leaseOf(release.Lock{LeaseSeconds: lease.Seconds()})
	w := &Writer{store: s, owner: r.Owner, token: rand.Text(), lease: lease, head: r, madeHead: !r.Stored()}
	w.lost, w.lose = context.WithCancelCause(context.WithoutCancel(ctx))
	err := w.Update(ctx, func(next *release.Release) {
		if newest := next.Newest(); newest != nil && newest.Status == release.Pending {
			newest.Status = release.Interrupted
			newest.Reason = "the run stopped before it recorded a result"
		}
		next.Lock = &release.Lock{
			Token: w.token, Holder: holder, Action: action, Since: time.Now().UTC().Truncate(time.Second),
			LeaseSeconds: lease.Seconds(),
		}
	})
	if err != nil {
		w.Abandon()
		if errors.Is(err, ErrLockLost) {
			return nil, ErrChanged
		}
		return nil, err
	}
	go w.keepAlive()
	return w, nil
}

// Release returns the head as it was last written.
func (w *Writer) Release() *release.Release {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.head
}

// Client returns a client whose writes stop when the lock is in doubt.
func (w *Writer) Client() *kube.Client { return w.store.Client.Guarded(w.ensureHeld) }

// While returns a context that also ends when the lock is lost.
func (w *Writer) While(ctx context.Context) context.Context {
	ctx, cancel := context.WithCancelCause(ctx)
	context.AfterFunc(w.lost, func() { cancel(context.Cause(w.lost)) })
	return ctx
}

// Update changes the head, and renews the lock.
func (w *Writer) Update(ctx context.Context, edit func(*release.Release)) error {
	ctx = kube.Urgent(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.lost.Err() != nil {
		return context.Cause(w.lost)
	}
	next := *w.head
	next.Revisions = slices.Clone(next.Revisions)
	if next.Lock != nil {
		lock := *next.Lock
		lock.Beat++
		next.Lock = &lock
	}
	edit(&next)

	sent := time.Now()
	if err := w.swap(ctx, &next); err != nil {
		// The write may have arrived all the same. Force a renewal before the next write, which
		// stores the old head again. Otherwise Sweep could delete a blob that the stored head names.
		w.renewed.Store(&time.Time{})
		return err
	}
	w.head = &next
	w.renewed.Store(&sent)
	if next.Lock == nil {
		w.Abandon()
	}
	return nil
}

// swap writes the head with a compare-and-swap. On a conflict it reads the head, to learn whether the lock is still this run's.
func (w *Writer) swap(ctx context.Context, next *release.Release) error {
	for {
		secret, err := encodeHead(next)
		if err != nil {
			return err
		}
		write := w.store.Client.Update
		if !next.Secret.Exists() {
			write = w.store.Client.Create
		}
		stored, err := write(ctx, secret, writeOptions)
		if err == nil {
			next.Secret = stored
			return nil
		}
		deleted := apierrors.IsNotFound(err) && next.Secret.Exists()
		changed := apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err)
		if !deleted && !changed {
			return fmt.Errorf("write the record of release %s: %w", w.owner.Name, err)
		}

		current, err := w.store.Get(ctx, w.owner.Namespace, w.owner.Name)
		if err != nil {
			return err
		}
		next.Secret = current.Secret
		switch {
		case bytes.Equal(payload(current.Secret), payload(secret)):
			return nil // The write arrived, and its answer did not.
		case current.Lock != nil && current.Lock.Token == w.token:
			continue // Something else touched the Secret, such as a backup tool's label.
		case current.Lock != nil:
			w.lose(fmt.Errorf("%w to %s", ErrLockLost, current.Lock))
		default:
			w.lose(fmt.Errorf("%w to another run", ErrLockLost))
		}
		return context.Cause(w.lost)
	}
}

// Unlock makes a last change to the head and frees the lock, as one write. A
// head that is left with no revisions is removed.
func (w *Writer) Unlock(ctx context.Context, edit func(*release.Release)) error {
	defer w.Abandon()
	err := w.Update(ctx, func(next *release.Release) {
		edit(next)
		if len(next.Revisions) > 0 { // Otherwise the lock is held until the head is deleted.
			next.Lock = nil
		}
	})
	if err != nil || w.Release().Lock == nil {
		return err
	}
	return w.deleteRecord(ctx)
}

// deleteRecord deletes the blobs and then the head, which lists no revision.
func (w *Writer) deleteRecord(ctx context.Context) error {
	if err := w.Sweep(ctx); err != nil {
		return err
	}
	if err := w.ensureHeld(ctx); err != nil {
		return err
	}
	w.Abandon()
	// If the request is held up until the lock lapses, the head may be another run's by then.
	head := w.Release().Secret
	_, err := w.store.Client.Delete(ctx, head, func(now object.Object) bool { return bytes.Equal(payload(now), payload(head)) })
	return err
}

// Purge deletes the record. The head forgets its blobs first and goes last, so
// a crash in between leaves nothing that names a missing part, and a lock that
// tells the next run to finish.
func (w *Writer) Purge(ctx context.Context) error {
	return w.Unlock(ctx, func(next *release.Release) { next.Revisions = nil })
}

// Abandon stops renewing. A lock that is still held lapses after its lease.
func (w *Writer) Abandon() { w.lose(ErrLockLost) }
