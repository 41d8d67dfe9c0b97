package ready

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/parallel"
)

const (
	// reviewEvery is how often a wait reads what is still pending, and asks why.
	// That also carries it where watching is forbidden, or a watch has died silently.
	reviewEvery = time.Second
	// maxExplained bounds the requests of a review, and the lines of an error.
	maxExplained = 5
)

// Options adjust a wait.
type Options struct {
	Goal    Goal
	Timeout time.Duration
	// Selector is a label selector that the objects are expected to meet.
	Selector string
	// Progress, if set, is told how things stand about once a second.
	Progress func(Progress)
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
		w.pending[o.ID()] = &watched{Object: o}
		w.observe(o)
	}
	if len(w.pending) == 0 {
		return nil
	}

	ctx, stop := context.WithCancel(ctx)
	defer stop()
	changes := w.watch(ctx)
	deadline, review := time.After(options.Timeout), time.NewTicker(reviewEvery)
	defer review.Stop()
	for len(w.pending) > 0 {
		var err error
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case o := <-changes:
			if w.observe(o) {
				err = w.review(ctx)
			}
		case <-review.C:
			err = w.review(ctx)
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
}

type watched struct {
	object.Object
	health Health
	// failedReviews counts the reviews in a row that found the object failed.
	failedReviews int
}

// final reports whether a failure is past mending. A controller can take a
// moment to clear the failure of the rollout before, so others get some reviews' grace.
func (w *watched) final() bool {
	ended := object.Job.Is(w.Object) || w.GetText("status", "phase") == "Failed"
	return w.health.State == Failed && (ended || w.failedReviews > 3)
}

// observe takes note of an object, and reports whether it has failed for good.
func (w *waiter) observe(o object.Object) bool {
	known := w.pending[o.ID()]
	if known == nil {
		return false
	}
	seen, _ := known.Get("metadata", "generation").Int()
	if generation, _ := o.Get("metadata", "generation").Int(); o.UID() == known.UID() && generation < seen {
		return false
	}
	known.Object, known.health = o, Judge(o, w.Goal)
	if known.health.State == Ready {
		delete(w.pending, o.ID())
	}
	return known.final()
}

func (w *waiter) watch(ctx context.Context) <-chan object.Object {
	kinds := map[object.Ref][]object.Object{}
	for _, o := range w.pending {
		kind := o.Ref()
		kind.Name = ""
		kinds[kind] = append(kinds[kind], o.Object)
	}
	changes := make(chan object.Object)
	for kind, objects := range kinds {
		query := kube.Query{Namespace: kind.Namespace, Labels: w.Selector}
		if len(objects) == 1 {
			query = kube.Query{Namespace: kind.Namespace, Fields: "metadata.name=" + objects[0].Name()}
		}
		go func() {
			resource, err := w.client.Resolve(ctx, kind.APIVersion, kind.Kind)
			for ; err == nil; err = kube.Sleep(ctx, reviewEvery) {
				// Whatever ended a watch, the next one starts from the present.
				_ = w.client.Watch(ctx, resource, query, func(o object.Object) {
					select {
					case changes <- o:
					case <-ctx.Done():
					}
				})
			}
		}()
	}
	return changes
}

func (w *waiter) review(ctx context.Context) error {
	var refs []object.Ref
	for _, o := range w.pending {
		refs = append(refs, o.Ref())
	}
	readings, err := w.client.Read(ctx, refs, w.Selector)
	if err != nil {
		return err
	}
	for ref, reading := range readings {
		switch {
		case reading.Err != nil:
			w.pending[ref.ID()].health = Health{ref, Unknown, reading.Err.Error()}
		case !reading.Object.Exists():
			w.pending[ref.ID()].health = Health{ref, Failed, "was deleted"}
		default:
			w.observe(reading.Object)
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
	return nil
}

// Gone returns once none of the objects exists. Another of the same name does not count.
func Gone(ctx context.Context, client *kube.Client, objects []object.Object, options Options) error {
	total, start := len(objects), time.Now()
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, reviewEvery) {
		readings, err := client.Read(ctx, object.Refs(objects), options.Selector)
		if err != nil {
			return err
		}
		objects = slices.DeleteFunc(slices.Clone(objects), func(o object.Object) bool {
			now := readings[o.Ref()]
			return now.Err == nil && now.Object.UID() != o.UID()
		})
		if len(objects) == 0 {
			return nil
		}

		progress := Progress{Done: total - len(objects), Total: total}
		var lingering []error
		for _, o := range objects[:min(len(objects), maxExplained)] {
			health := Health{o.Ref(), Progressing, readings[o.Ref()].Object.Deletion()}
			if err := readings[o.Ref()].Err; err != nil {
				health.State, health.Message = Unknown, err.Error()
			}
			progress.Pending, lingering = append(progress.Pending, health), append(lingering, errors.New(health.String()))
		}
		if time.Since(start) >= options.Timeout {
			return fmt.Errorf("not gone after %s: %w", options.Timeout, errors.Join(lingering...))
		}
		if options.Progress != nil && pause == reviewEvery {
			options.Progress(progress)
		}
		if err := kube.Sleep(ctx, pause); err != nil {
			return err
		}
	}
}
