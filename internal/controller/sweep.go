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

// batchSize is how many of one tenant's releases are compared together.
const batchSize = 125

func (r *reconciler) sweepEachInterval(ctx context.Context) error {
	ticks := time.Tick(r.Interval)
	for {
		r.sweep(ctx)
		select {
		case <-ctx.Done():
			return nil
		case <-ticks:
		}
	}
}

// sweep checks all releases for drift, and then has every HullRelease reconciled. Each tenant's releases
// are read together, with that tenant's rights, which takes far fewer requests than a check of each.
func (r *reconciler) sweep(ctx context.Context) {
	var all hullv1.HullReleaseList
	if err := r.cached.List(ctx, &all, client.UnsafeDisableDeepCopy); err != nil {
		return // The cache fails only when the controller is stopping.
	}
	r.notePackages()
	r.polls.trim()

	cluster := r.cluster.WithEmptyDiscovery() // All tenants share one discovery.
	// However many tenants are checked at once, their releases add up to at most two full batches.
	inMemory := semaphore.NewWeighted(2 * batchSize)
	var group errgroup.Group
	group.SetLimit(r.Concurrency)
	for t, objects := range r.servedByTenant(all.Items) {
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
	_ = group.Wait() // The only error is the end of ctx.
}

// servedByTenant groups the HullReleases that this controller serves.
func (r *reconciler) servedByTenant(objects []hullv1.HullRelease) map[tenant][]*hullv1.HullRelease {
	tenants := map[tenant][]*hullv1.HullRelease{}
	for i := range objects {
		object := &objects[i]
		if r.serves(object) {
			t := r.tenantOf(object)
			tenants[t] = append(tenants[t], object)
		}
	}
	return tenants
}

// sweepBatch compares some of a tenant's releases, leaves each result for the next reconcile of its HullRelease, and queues that.
func (r *reconciler) sweepBatch(ctx context.Context, cluster *kube.Client, t tenant, objects []*hullv1.HullRelease) {
	wanted := map[string]drift.Options{}
	for _, object := range objects {
		if watchesDrift(object) {
			ignore, _ := drift.ParseSelectors(object.Spec.Drift.Ignore...) // The reconcile reports a bad selector.
			wanted[object.ReleaseName()] = drift.Options{Ignore: ignore}
		}
	}
	// A release that is not among the results gets an empty summary. Its reconcile then checks it alone, and reports any error.
	found, _ := r.deployerFor(cluster, t, "namespace "+t.namespace).DriftAmong(ctx, t.namespace, wanted)
	summaries := map[string]driftSummary{}
	for _, release := range found {
		summaries[release.Name] = summarize(release)
	}

	for _, object := range objects {
		r.noteSwept(object, summaries[object.ReleaseName()])
		select {
		case r.wake <- event.GenericEvent{Object: object}:
		case <-ctx.Done():
		}
	}
}
