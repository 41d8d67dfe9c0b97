package controller

import (
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hull.dev/hull/internal/release/store"
)

// memo is what the controller remembers of one object between its passes. It is only
// in memory, and to lose it in a restart costs at most a render that changes nothing.
type memo struct {
	// uid tells the object from an earlier one of the same name.
	uid types.UID

	// The next four belong to the object's pass, of which there is one at a time.

	// packages is the digest of the package root at the last deploy.
	packages uint64
	backOff  backOff
	// warned is the last failure that was logged, so that it is not logged again.
	warned string
	// pulse tells whether the holder of the release's lock still renews it.
	pulse store.Pulse

	// The last two are guarded by the reconciler's mutex.

	// swept is what the last sweep found, until a pass takes it.
	swept *driftSummary
	run   *run
}

// memoOf returns an object's memo, which starts empty.
func (r *reconciler) memoOf(o client.Object) *memo {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := client.ObjectKeyFromObject(o)
	if r.memos[key] == nil || r.memos[key].uid != o.GetUID() {
		r.memos[key] = &memo{uid: o.GetUID()}
	}
	return r.memos[key]
}

// noteSwept leaves a sweep's summary for the object's next pass. The object may have been
// deleted and made anew during the sweep, and the new one's memo is then left alone.
func (r *reconciler) noteSwept(o client.Object, s driftSummary) {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := client.ObjectKeyFromObject(o)
	if r.memos[key] == nil {
		r.memos[key] = &memo{uid: o.GetUID()}
	}
	if m := r.memos[key]; m.uid == o.GetUID() {
		m.swept = &s
	}
}

// forget drops all that is in memory of an object that is gone, or is no longer this controller's.
func (r *reconciler) forget(key types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.memos, key)
	for release, owner := range r.owners {
		if release.Namespace == key.Namespace && owner == key.Name {
			delete(r.owners, release)
		}
	}
	r.metrics.forget(key)
}

// backOff spaces the attempts at one input. A new input starts afresh, so that a fix takes effect at once.
type backOff struct {
	input string
	delay time.Duration
	until time.Time
}

// remaining returns how long an input has to wait for its next attempt.
func (b *backOff) remaining(input string) time.Duration {
	if input != b.input {
		return 0
	}
	return max(time.Until(b.until), 0)
}

// fail notes a failure, and returns the delay before the next attempt. That doubles, from two seconds up to ten intervals.
func (b *backOff) fail(input string, interval time.Duration) time.Duration {
	if input != b.input {
		b.input = input
		b.delay = time.Second
	}
	b.delay = min(2*b.delay, 10*interval)
	b.until = time.Now().Add(b.delay)
	return b.delay
}
