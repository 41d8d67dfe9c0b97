package ready

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

const (
	// reviewEvery is how often a wait reads what is still pending, and asks why.
	// That also carries it where watching is forbidden, or a watch has died silently.
	reviewEvery = time.Second
	// longestPause is how far a Patient wait lets its reviews drift apart.
	longestPause = 2 * time.Minute
	// maxExplained bounds the requests of a review, and the lines of an error.
	maxExplained = 5
)

// Options adjust a wait.
type Options struct {
	Goal    Goal
	Timeout time.Duration
	// Selector is a label selector that the objects are expected to meet.
	Selector string
	// Patient makes reviews ever rarer while the watches work and nothing happens, for a process with many waits.
	Patient bool
	// Progress, if set, is told how things stand about once a second.
	Progress func(Progress)
	// Meanwhile, if set, gets the objects that are not ready yet, as often. Its error ends the wait.
	Meanwhile func(ctx context.Context, pending []object.Object) error
}

// Progress is how a wait stands.
type Progress struct {
	Done, Total int
	// Pending holds the first few objects that are not done.
	Pending []Health
}

// Error is a wait that did not end well.
type Error struct {
	// Timeout is zero if an object failed for good.
	Timeout time.Duration
	Progress
}

func (e *Error) Error() string {
	lines := make([]string, len(e.Pending))
	for i, health := range e.Pending {
		lines[i] = health.String()
	}
	if e.Timeout == 0 {
		return strings.Join(lines, "\n")
	}
	if more := e.Total - e.Done - len(e.Pending); more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	if len(lines) == 1 {
		return fmt.Sprintf("not ready after %s: %s", e.Timeout, lines[0])
	}
	return fmt.Sprintf("not ready after %s:\n  %s", e.Timeout, strings.Join(lines, "\n  "))
}

// Wait returns once each object has been seen ready. The objects are as the
// server last gave them, so that no older state can pass for success.
func Wait(ctx context.Context, client *kube.Client, objects []object.Object, options Options) error {
	w := waiter{client: client, Options: options, total: len(objects), pending: map[object.ID]*watched{}}
	for _, o := range objects {
		w.pending[o.ID()] = &watched{Object: o, stalledBefore: stalledSince(o)}
		w.observe(ctx, o)
	}
	if len(w.pending) == 0 {
		return nil
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changes := w.watch(ctx)
	deadline := time.After(options.Timeout)
	review := time.NewTicker(reviewEvery)
	defer review.Stop()
	pause, reviewed := reviewEvery, time.Now()
	for len(w.pending) > 0 {
		var err error
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case o := <-changes:
			if w.pending[o.ID()] != nil {
				pause = reviewEvery
			}
			if w.observe(ctx, o) {
				err = w.review(ctx)
			}
		case <-review.C:
			if !w.mayRest() {
				pause = reviewEvery
			}
			if time.Since(reviewed) > pause-reviewEvery/2 || pause == reviewEvery {
				pause, reviewed = min(3*pause, longestPause), time.Now()
				err = w.review(ctx)
			}
		case <-deadline:
			if err = w.review(ctx); err == nil && len(w.pending) > 0 {
				err = &Error{options.Timeout, w.progress}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

type waiter struct {
	Options
	client   *kube.Client
	total    int
	pending  map[object.ID]*watched
	progress Progress
	// deleted says that a watch has seen a deletion since the last tick.
	deleted atomic.Bool
	// unwatched has the kinds that are not being watched.
	unwatched sync.Map
}

// mayRest reports whether the watches would tell of whatever ends the wait.
func (w *waiter) mayRest() bool {
	for range w.unwatched.Range {
		return false
	}
	troubled := func(o *watched) bool { return o.health.State == Failed || o.health.State == Unknown }
	return !w.deleted.Swap(false) && w.Patient && !slices.ContainsFunc(slices.Collect(maps.Values(w.pending)), troubled)
}

type watched struct {
	object.Object
	health Health
	// failedReviews counts the reviews in a row that found the object failed.
	failedReviews int
	// stalledBefore is when a Deployment passed its deadline, if it had when the wait began.
	stalledBefore string
}

func stalledSince(o object.Object) string {
	return condition(o, "Progressing", "False").GetText("lastUpdateTime")
}

// final reports whether a failure is past mending. A controller can take a
// moment to clear the failure of the rollout before, so others get some reviews' grace.
func (w *watched) final() bool {
	// A change to a ConfigMap starts no rollout, and may still be what the stalled pods need.
	if w.stalledBefore != "" && w.stalledBefore == stalledSince(w.Object) {
		return false
	}
	ended := object.Job.Is(w.Object) || w.GetText("status", "phase") == "Failed"
	return w.health.State == Failed && (ended || w.failedReviews > 3)
}

// observe takes note of an object, and reports whether it has failed for good.
func (w *waiter) observe(ctx context.Context, o object.Object) bool {
	known := w.pending[o.ID()]
	if known == nil {
		return false
	}
	seen, _ := known.Get("metadata", "generation").Int()
	if generation, _ := o.Get("metadata", "generation").Int(); o.UID() == known.UID() && generation < seen {
		return false
	}
	known.Object = o
	known.health = Assess(ctx, w.client, o, w.Goal)
	if known.health.State == Ready {
		delete(w.pending, o.ID())
	}
	return known.final()
}

func (w *waiter) review(ctx context.Context) error {
	var refs []object.Ref
	for _, o := range w.pending {
		refs = append(refs, o.Ref())
	}
	readings, err := read(ctx, w.client, refs, w.Selector)
	if err != nil {
		return err
	}
	for ref, reading := range readings {
		switch {
		case reading.Err != nil:
			w.pending[ref.ID()].health = Health{ref, Unknown, reading.Err.Error()}
		case !reading.Object.Exists() && w.pending[ref.ID()].Expires() && w.pending[ref.ID()].health.State != Failed:
			delete(w.pending, ref.ID()) // It finished, and its time to live was short.
		case !reading.Object.Exists():
			w.pending[ref.ID()].health = Health{ref, Failed, "was deleted"}
		default:
			w.observe(ctx, reading.Object)
		}
	}

	pending := slices.SortedFunc(maps.Values(w.pending), func(a, b *watched) int { return a.ID().Compare(b.ID()) })
	for _, o := range pending {
		if o.failedReviews++; o.health.State != Failed {
			o.failedReviews = 0
		}
	}
	failed := slices.DeleteFunc(slices.Clone(pending), func(o *watched) bool { return !o.final() })
	if len(failed) > 0 {
		pending = failed
	}
	w.progress = Progress{w.total - len(w.pending), w.total, make([]Health, min(len(pending), maxExplained))}
	_ = parallel.Each(w.progress.Pending, func(i int, _ Health) error {
		w.progress.Pending[i] = Explain(ctx, w.client, pending[i].Object, pending[i].health)
		return nil
	})
	if len(failed) > 0 {
		return &Error{Progress: w.progress}
	}
	if w.Progress != nil && len(pending) > 0 {
		w.Progress(w.progress)
	}
	if w.Meanwhile == nil || len(pending) == 0 {
		return nil
	}
	objects := make([]object.Object, len(pending))
	for i, o := range pending {
		objects[i] = o.Object
	}
	if err := w.Meanwhile(ctx, objects); !kube.Passing(err) {
		return err
	}
	return nil
}

// read takes an outage for objects that are unknown for now, so that a wait outlasts it.
func read(ctx context.Context, client *kube.Client, refs []object.Ref, selector string) (map[object.Ref]kube.Reading, error) {
	readings, err := client.Read(ctx, refs, selector)
	if ctx.Err() != nil || !kube.Passing(err) {
		return readings, err
	}
	for _, ref := range refs {
		readings[ref] = kube.Reading{Err: err}
	}
	return readings, nil
}

// Observed returns a workload once its controller has seen its spec, or as it stands after a few seconds.
func Observed(ctx context.Context, client *kube.Client, o object.Object) (_ object.Object, err error) {
	const patience = 10 * time.Second
	for start := time.Now(); err == nil && o.Exists() && !o.Observed() && time.Since(start) < patience; {
		if err = kube.Sleep(ctx, 100*time.Millisecond); err == nil {
			o, err = client.Get(ctx, o.Ref())
		}
	}
	return o, err
}
