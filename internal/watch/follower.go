package watch

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/workqueue"

	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release/installers"
)

const (
	// retryDelay is the wait after a round that failed, and the first wait for a release with an unreadable object.
	retryDelay = 2 * time.Second
	// longestRetryDelay is the most that the latter grows to.
	longestRetryDelay = 5 * time.Minute
)

// follower keeps the findings of one cluster up to date.
//
// Other goroutines only write to its inbox and its queue. It reads the inbox between rounds, so
// a change that arrives during a comparison is checked against that comparison's result, and cannot be missed.
type follower struct {
	Cluster
	watcher *Watcher
	inbox   inbox
	queue   workQueue
	// backOff spaces out the comparisons of a release that has an unreadable object.
	backOff workqueue.TypedRateLimiter[Key]

	// client has the discovery cache, and kinds and records are what that says. They are replaced when a CRD changes.
	client  *kube.Client
	kinds   map[object.GroupKind]kube.Resource
	records []stream
	streams map[stream]*openStream
	// crdsForbidden says that the user may not watch CRDs, so that no stream tells of a new kind.
	crdsForbidden bool

	releases map[Key]*tracked
	audit    *auditState
	// rest is only for a scope with Everything. So are searched, the releases that its objects name, and gone, those not found.
	rest     inspect.Rest
	searched sets.Set[object.Owner]
	gone     inspect.Gone
	// synced says that every stream has listed once, and the first comparison is complete.
	synced bool
}

func newFollower(w *Watcher, c Cluster) *follower {
	c.Inspector.Observer = inspect.Silent{}
	f := &follower{
		Cluster: c, watcher: w,
		queue:    newWorkQueue(task{kind: discoverKinds}, task{kind: regroup}),
		backOff:  workqueue.NewTypedItemExponentialFailureRateLimiter[Key](retryDelay, longestRetryDelay),
		streams:  map[stream]*openStream{},
		releases: map[Key]*tracked{},
	}
	f.inbox.wake = func() { f.queue.incoming.Add(task{kind: startRound}) }
	return f
}

// run works in rounds until ctx ends.
func (f *follower) run(ctx context.Context) {
	context.AfterFunc(ctx, f.queue.incoming.ShutDown)
	f.followAuditLog(ctx)
	for {
		err := f.round(ctx)
		if ctx.Err() != nil {
			return
		}
		f.publish(err)
		if err != nil {
			f.queue.incoming.AddAfter(task{kind: startRound}, retryDelay)
		}
		if !f.queue.wait() {
			return
		}
	}
}

// round reads the inbox, and does all that is due. Its error is why the findings are stale.
func (f *follower) round(ctx context.Context) error {
	f.queue.done(startRound)
	f.readNews(f.inbox.take())
	f.queueComparisons()
	if err := f.brokenStream(); err != nil {
		return err
	}
	_, err := inspect.Perform(ctx, &f.Inspector, func(ctx context.Context, s *inspect.Session) (struct{}, error) {
		err := f.doTasks(ctx, s)
		return struct{}{}, err
	})
	return err
}

// doTasks does the due tasks in an order in which each can add those that follow it. What it has not done when it fails is still due.
func (f *follower) doTasks(ctx context.Context, s *inspect.Session) error {
	if f.queue.isDue(discoverKinds) {
		if err := f.discover(ctx); err != nil {
			return err
		}
		f.queue.done(discoverKinds)
	}
	s = s.With(f.client)
	f.adjustStreams(ctx)
	if !f.synced && !f.allListed() {
		return nil // Wait for the first lists, which tell what releases there are.
	}
	pods := &inspect.PodLists{} // The comparisons of one round share them.
	if err := f.compareReleases(ctx, s, pods); err != nil {
		return err
	}
	if err := f.compareGroups(ctx, s, pods); err != nil {
		return err
	}
	// A comparison may have found a kind that discovery lacked. This reads the client's cache, and makes no request.
	f.kinds, _, _ = f.client.StoredKinds(ctx)
	f.adjustStreams(ctx)
	if f.allListed() {
		f.synced = true
	}
	return f.refreshHealth(ctx, s)
}

// discover learns the cluster's APIs anew. Each release with an object whose kind has come, gone or moved becomes due.
func (f *follower) discover(ctx context.Context) error {
	client := f.Inspector.Client.WithEmptyDiscovery()
	kinds, _, err := client.StoredKinds(ctx)
	if err != nil {
		return err
	}
	var records []stream
	for _, storage := range installers.Storage() {
		resource, err := client.Resolve(ctx, storage.APIVersion, storage.Kind)
		if _, notServed := errors.AsType[*kube.NotServedError](err); notServed {
			continue // The installer keeps its records in a custom resource, and is not set up in this cluster.
		}
		if err != nil {
			return err
		}
		records = append(records, stream{Resource: resource, namespace: f.Scope.Namespace, records: storage})
	}
	f.compareWhere(func(id object.ID) bool { return kinds[id.GroupKind] != f.kinds[id.GroupKind] })
	f.client = client
	f.kinds = kinds
	f.records = records
	return nil
}

// publish hands the results to the watcher, with the error that makes them stale, if any.
// It holds them back until the first comparison is complete, since a part would pass for the whole.
func (f *follower) publish(stale error) {
	v := view{Condition: Condition{Context: f.Context, Scope: f.Scope, Complete: f.synced}}
	if stale != nil {
		v.Stale = new(mask.Masker).Text(reasonOf(stale))
		v.Forbidden = apierrors.IsForbidden(stale) || apierrors.IsUnauthorized(stale)
	}
	if f.synced {
		v.entries = f.entries()
		v.rest = f.restReport()
		f.attribute(&v)
	}
	f.watcher.update(v)
}

// restReport returns the part of the report that belongs to no release.
func (f *follower) restReport() drift.Report {
	unreadable := slices.Concat(f.unwatchedKinds(), f.rest.Unreadable)
	slices.Sort(unreadable)
	report := drift.NewReport().Covering(slices.Compact(unreadable))
	if f.Scope.Everything {
		return report.With(f.rest.Unmanaged, f.watcher.driftOptions())
	}
	return report
}

// reasonOf returns an error's text without the URL of the request, which tells a reader nothing.
func reasonOf(err error) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		return request.Err.Error()
	}
	return err.Error()
}
