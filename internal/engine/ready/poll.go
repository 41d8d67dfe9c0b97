package ready

import (
	"context"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/sys/parallel"
)

// poll reads the pending objects again, and reports on those that are still not ready. It fails if one has failed for good.
func (w *waiter) poll(ctx context.Context) error {
	if err := w.refresh(ctx); err != nil {
		return err
	}
	pending := slices.SortedFunc(maps.Values(w.pending), func(a, b *watched) int { return a.ID().Compare(b.ID()) })
	var failed []*watched
	for _, o := range pending {
		if o.health.State == Failed {
			o.failedPolls++
		} else {
			o.failedPolls = 0
		}
		if w.givesUpOn(o) {
			failed = append(failed, o)
		}
	}
	if len(failed) > 0 {
		return &Error{Progress: w.explain(ctx, failed)}
	}
	w.progress = w.explain(ctx, pending)
	if len(pending) == 0 {
		return nil
	}
	return w.tellCaller(ctx, pending)
}

// refresh reads the pending objects, and drops those that are ready.
func (w *waiter) refresh(ctx context.Context) error {
	var refs []object.Ref
	for _, o := range w.pending {
		refs = append(refs, o.Ref())
	}
	readings, err := readThroughOutage(ctx, w.client, refs, w.Selector)
	if err != nil {
		return err
	}
	for ref, reading := range readings {
		known := w.pending[ref.ID()]
		switch {
		case reading.Err != nil:
			known.health = Health{Ref: ref, State: Unknown, Message: reading.Err.Error()}
		case reading.Object.Exists():
			w.observe(ctx, reading.Object)
		case known.Expires() && known.health.State != Failed:
			delete(w.pending, ref.ID()) // The Job finished, and its time to live was short.
		default:
			known.health = Health{Ref: ref, State: Failed, Message: "was deleted"}
		}
	}
	return nil
}

// explain returns the wait's progress, with the reasons why the first few of the objects are not ready.
func (w *waiter) explain(ctx context.Context, objects []*watched) Progress {
	objects = objects[:min(len(objects), maxExplained)]
	each := make([]explanation, len(objects))
	_ = parallel.Each(objects, func(i int, o *watched) error {
		each[i] = explain(ctx, w.client, o.Object, o.health)
		return nil
	})
	progress := Progress{Done: w.total - len(w.pending), Total: w.total}
	for _, e := range each {
		progress.Pending = append(progress.Pending, e.health)
		progress.Containers = append(progress.Containers, e.containers...)
		progress.PodsForbidden = progress.PodsForbidden || e.podsForbidden
	}
	return progress
}

// tellCaller runs the callbacks of the options.
func (w *waiter) tellCaller(ctx context.Context, pending []*watched) error {
	if w.Progress != nil {
		w.Progress(w.progress)
	}
	if w.OnPending == nil {
		return nil
	}
	objects := make([]object.Object, len(pending))
	for i, o := range pending {
		objects[i] = o.Object
	}
	err := w.OnPending(ctx, objects)
	if kube.Transient(err) {
		return nil
	}
	return err
}

// readThroughOutage reports each object as unreadable while the cluster is down, instead of failing, so that a wait outlasts that.
func readThroughOutage(ctx context.Context, client *kube.Client, refs []object.Ref, selector string) (map[object.Ref]kube.Reading, error) {
	readings, err := client.Read(ctx, refs, selector)
	if ctx.Err() != nil || !kube.Transient(err) {
		return readings, err
	}
	for _, ref := range refs {
		readings[ref] = kube.Reading{Err: err}
	}
	return readings, nil
}
