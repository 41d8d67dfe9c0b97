// Package controller turns HullRelease objects into releases, with the same
// workflows that the command line uses.
//
// Two things wake an object: a write to it, and the sweep, which checks all releases for drift
// once in each interval. Either leads to a pass, which has three steps:
//
//  1. It reads the object's input: its spec, its values and the digest of its source (input.go).
//  2. A pure function names the state, such as up to date or backing off (state.go).
//  3. A switch does what that state calls for, and writes the status (pass.go).
//
// The status holds a digest of the input that was last deployed, and an object whose input still
// has that digest is up to date. So a restart changes nothing, and an idle pass writes nothing.
//
// Whoever can write a HullRelease is a tenant, and is not trusted. Its release is handled with the tenant's
// rights (tenant.go), and its package can read nothing outside the package root (packages.go).
package controller

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/source/fetch/registry"
)

// workers is far above Options.Concurrency, because a pass that is only waiting
// keeps its goroutine and gives its slot to another.
const workers = 512

// Options are the flags of hull controller run.
type Options struct {
	// Interval is the time between two sweeps.
	Interval                    time.Duration
	PackageRoot, WatchNamespace string
	// FollowPackages also deploys when a file under the package root changes.
	FollowPackages bool
	// AllowClusterScope lets a release with no service account reach beyond its namespace.
	AllowClusterScope     bool
	DefaultServiceAccount string
	// Concurrency is how many releases are worked on at once.
	Concurrency int
	// NoLogs keeps the logs of containers that fail out of the records.
	NoLogs bool
	// Selector picks the objects to serve by their labels, so that several controllers can share a cluster.
	Selector string

	// AllowedSources has the remote addresses that may be fetched. It must not be nil, which would allow all.
	AllowedSources registry.Prefixes
	SourceInterval time.Duration
	PlainHTTP      bool
	TLS            registry.TLS
	// Trust has the signatures that every remote source needs.
	Trust registry.Trust

	LeaderElect bool
	// LeaderNamespace holds the Lease, unless WatchNamespace is set.
	LeaderNamespace string
	// An empty address means no server.
	MetricsAddress, ProbeAddress string
	// Lease is how long a release's lock lasts if it is not renewed. It has no bearing on the election.
	Lease time.Duration
	// Warn and Debug each print one line.
	Warn, Debug func(line string)
}

// reconciler is what all passes share.
type reconciler struct {
	Options
	// cached reads HullReleases from memory and writes them; live reads them from the server.
	cached client.Client
	live   client.Reader
	// cluster has the controller's own rights. A release is handled only through deployerFor.
	cluster *kube.Client
	events  events.EventRecorder
	metrics *metrics

	// selector does not filter the cache, because another controller may serve a dependency, or a second object for the same release.
	selector labels.Selector
	polls    *polls
	slots    *slots
	// wake is how the sweep queues a pass.
	wake chan event.GenericEvent
	// packages is a digest of the files under the package root, or zero without FollowPackages.
	packages atomic.Uint64

	mu    sync.Mutex
	memos map[types.NamespacedName]*memo
	// owners has the name of the HullRelease that each release belongs to.
	owners map[types.NamespacedName]string
}

// Run serves until ctx ends. A workflow that is under way then records its interruption, and the next controller finishes it.
func Run(ctx context.Context, config *rest.Config, options Options) error {
	log.SetLogger(logr.Discard())
	selector, err := labels.Parse(options.Selector)
	if err != nil {
		return fmt.Errorf("--selector: %w", err)
	}
	cluster, err := kube.New(config)
	if err != nil {
		return err
	}
	mgr, err := newManager(config, options)
	if err != nil {
		return err
	}
	if err := checkCanList(ctx, mgr.GetAPIReader(), options.WatchNamespace); err != nil {
		return err
	}
	if options.LeaderElect {
		if err := checkLease(ctx, cluster, options.leaderLease()); err != nil {
			return fmt.Errorf("--leader-elect: %w", err)
		}
	}

	cacheDir := ""
	if len(options.AllowedSources) > 0 {
		if cacheDir, err = os.MkdirTemp("", "hull-sources-"); err != nil {
			return fmt.Errorf("make a cache for remote sources: %w", err)
		}
		defer os.RemoveAll(cacheDir) //nolint:errcheck // The system clears what is left.
	}
	r := &reconciler{
		Options: options, cached: mgr.GetClient(), live: mgr.GetAPIReader(), cluster: cluster,
		events: mgr.GetEventRecorder("hull-controller"), metrics: newMetrics(),
		selector: selector, polls: newPolls(ctx, options, cacheDir), slots: newSlots(options), wake: make(chan event.GenericEvent),
		memos: map[types.NamespacedName]*memo{}, owners: map[types.NamespacedName]string{},
	}
	r.notePackages()
	if err := r.addTo(ctx, mgr); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

// checkCanList fails if the CRD or the right to list is missing. The cache would only wait for them, in silence.
func checkCanList(ctx context.Context, live client.Reader, namespace string) error {
	err := live.List(ctx, &hullv1.HullReleaseList{}, client.InNamespace(namespace), client.Limit(1))
	if meta.IsNoMatchError(err) {
		return ErrNoCRD
	}
	if err != nil {
		return fmt.Errorf("list HullReleases: %w", err)
	}
	return nil
}

// addTo registers the probes, the indexes, the sweep, and the three sources of passes.
func (r *reconciler) addTo(ctx context.Context, mgr manager.Manager) error {
	return cmp.Or(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
		mgr.GetFieldIndexer().IndexField(ctx, &hullv1.HullRelease{}, byRelease, releaseOf),
		mgr.GetFieldIndexer().IndexField(ctx, &hullv1.HullRelease{}, byDependency, dependenciesOf),
		mgr.Add(manager.RunnableFunc(r.sweepEachInterval)),
		builder.ControllerManagedBy(mgr).
			For(&hullv1.HullRelease{}, builder.WithPredicates(predicate.NewPredicateFuncs(r.cancelOutdatedRun))).
			Watches(&hullv1.HullRelease{}, handler.EnqueueRequestsFromMapFunc(r.dependents)).
			WatchesRawSource(source.Channel(r.wake, &handler.EnqueueRequestForObject{})).
			WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
			Complete(r))
}

// serves reports whether an object meets this controller's selector.
func (r *reconciler) serves(o client.Object) bool {
	return r.selector.Matches(labels.Set(o.GetLabels()))
}

// listByIndex returns the cached HullReleases of a namespace that have a value in one of the indexes.
func (r *reconciler) listByIndex(ctx context.Context, namespace, index, value string) ([]hullv1.HullRelease, error) {
	var list hullv1.HullReleaseList
	err := r.cached.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{index: value})
	return list.Items, err
}

func newManager(config *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := hullv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.QPS = -1 // This turns client-go's own limit off. The server paces its clients.

	caching := cache.Options{
		DefaultTransform: cache.TransformStripManagedFields(),
		DefaultWatchErrorHandler: func(ctx context.Context, _ *toolscache.Reflector, err error) {
			if ctx.Err() == nil {
				options.Warn(fmt.Sprintf("watch HullReleases: %v", err))
			}
		},
	}
	if options.WatchNamespace != "" {
		caching.DefaultNamespaces = map[string]cache.Config{options.WatchNamespace: {}}
	}
	return manager.New(config, manager.Options{
		Scheme: scheme, Cache: caching, Logger: logr.Discard(),
		Metrics:                metricsserver.Options{BindAddress: cmp.Or(options.MetricsAddress, "0")}, // "0" means no server.
		HealthProbeBindAddress: options.ProbeAddress,

		LeaderElection:                options.LeaderElect,
		LeaderElectionID:              options.leaderLease().Name,
		LeaderElectionNamespace:       options.leaderLease().Namespace,
		LeaderElectionReleaseOnCancel: true,
	})
}
