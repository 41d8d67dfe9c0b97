package controller

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/kube"
)

// batchSize bounds how many releases' objects are in memory for one comparison.
const batchSize = 125

func (r *reconciler) sweepEachInterval(ctx context.Context) error {
	for ticks := time.Tick(r.Interval); ; {
		r.sweep(ctx)
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

// sweep checks each tenant's releases for drift together, with that tenant's
// rights, and then gives every object a pass.
func (r *reconciler) sweep(ctx context.Context) {
	var all hullv1.HullReleaseList
	if r.cached.List(ctx, &all, client.UnsafeDisableDeepCopy) != nil { // The cache fails only when it is stopping.
		return
	}
	r.notePackages()
	r.polls.trim()
	tenants := map[tenant][]*hullv1.HullRelease{}
	for i := range all.Items {
		if t := r.tenantOf(&all.Items[i]); r.serves(&all.Items[i]) {
			tenants[t] = append(tenants[t], &all.Items[i])
		}
	}

	cluster := r.cluster.Fresh()
	// Many tenants side by side must not add up to more than two full batches.
	inMemory := semaphore.NewWeighted(2 * batchSize)
	var group errgroup.Group
	group.SetLimit(r.Concurrency)
	for t, objects := range tenants {
		group.Go(func() error {
			for batch := range slices.Chunk(objects, batchSize) {
				if err := inMemory.Acquire(ctx, int64(len(batch))); err != nil {
					return err
				}
				r.sweepBatch(ctx, cluster, t, batch)
				inMemory.Release(int64(len(batch)))
			}
			return nil
		})
	}
	_ = group.Wait()
}

func (r *reconciler) sweepBatch(ctx context.Context, cluster *kube.Client, t tenant, objects []*hullv1.HullRelease) {
	wanted := map[string]drift.Options{}
	for _, object := range objects {
		if watchesDrift(object) {
			ignore, _ := drift.ParseSelectors(object.Spec.Drift.Ignore...) // The pass reports a bad one.
			wanted[object.ReleaseName()] = drift.Options{Ignore: ignore}
		}
	}
	seen := map[string]driftSummary{}
	if len(wanted) > 0 {
		// A release that is not among the results gets a look of its own, which says why.
		found, _ := r.deployerFor(cluster, t, "namespace "+t.namespace).DriftAmong(ctx, t.namespace, wanted)
		for _, release := range found {
			seen[release.Name] = summarize(release)
		}
	}

	for _, object := range objects {
		r.noteSwept(object, seen[object.ReleaseName()])
		select {
		case r.wake <- event.GenericEvent{Object: object}:
		case <-ctx.Done():
		}
	}
}
