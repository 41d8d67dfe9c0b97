package controller

import (
	"context"
	"errors"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hull.dev/hull/internal/release/store"
)

// memo is what the controller keeps in mind about one object. Losing it costs
// at most a render that changes nothing.
type memo struct {
	uid types.UID

	// These belong to the object's pass, of which there is one at a time.
	packages uint64
	backOff  backOff
	warned   string
	pulse    store.Pulse

	// These are guarded by the reconciler's mutex.
	swept *driftSummary
	run   *run
}

// run is an install, upgrade or uninstall that is under way.
type run struct {
	generation int64
	cancel     context.CancelCauseFunc
}

var errOutdated = errors.New("a newer spec arrived")

func (r *reconciler) memoOf(o client.Object) *memo {
	r.mu.Lock()
	defer r.mu.Unlock()
	key := client.ObjectKeyFromObject(o)
	if r.memos[key] == nil || r.memos[key].uid != o.GetUID() {
		r.memos[key] = &memo{uid: o.GetUID()}
	}
	return r.memos[key]
}

// noteSwept leaves a summary for the object's next pass. The sweep's copy may be
// of an object that has been replaced since, whose successor must keep its memo.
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

func (r *reconciler) forget(key types.NamespacedName) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.memos, key)
	for release, name := range r.claims {
		if release.Namespace == key.Namespace && name == key.Name {
			delete(r.claims, release)
		}
	}
	r.metrics.forget(key)
}

// endOutdatedRun sees every event before it is queued, where it would wait behind the run that it outdates.
func (r *reconciler) endOutdatedRun(o client.Object) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if m := r.memos[client.ObjectKeyFromObject(o)]; m != nil && m.run != nil && (o.GetGeneration() > m.run.generation || !r.serves(o)) {
		m.run.cancel(errOutdated)
	}
	return true
}

// backOff spaces the attempts at one input.
type backOff struct {
	input string
	delay time.Duration
	until time.Time
}

func (b *backOff) remaining(input string) time.Duration {
	if input != b.input {
		return 0
	}
	return max(time.Until(b.until), 0)
}

// fail doubles the delay, from two seconds to ten intervals.
func (b *backOff) fail(input string, interval time.Duration) time.Duration {
	if input != b.input {
		b.delay = time.Second
	}
	b.input, b.delay = input, min(2*b.delay, 10*interval)
	b.until = time.Now().Add(b.delay)
	return b.delay
}
