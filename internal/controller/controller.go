// Package controller turns HullRelease objects into releases, with the same
// workflows that the command line uses.
//
// Two things wake an object: a write to it, and the sweep, which checks all
// releases for drift once in each interval. Either leads to a pass, which
// compares the object's inputs with the digest in its status, and does nothing
// if they agree. So a restart changes nothing, and an idle pass writes nothing.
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
	Interval                          time.Duration
	PackageRoot, WatchNamespace       string
	FollowPackages, AllowClusterScope bool
	DefaultServiceAccount             string
	Concurrency                       int
	// Selector is for the labels of the objects to serve.
	Selector string

	// AllowedSources must not be nil.
	AllowedSources registry.Prefixes
	SourceInterval time.Duration
	PlainHTTP      bool
	TLS            registry.TLS
	// Trust binds every remote source.
	Trust registry.Trust

	LeaderElect bool
	// LeaderNamespace holds the Lease, unless WatchNamespace is set.
	LeaderNamespace string
	// An empty address means no server.
	MetricsAddress, ProbeAddress string
	// Lease is that of the releases' locks.
	Lease time.Duration
	// Warn and Debug each print one line.
	Warn, Debug func(line string)
}

type reconciler struct {
	Options
	// cached reads HullReleases from memory and writes them; live reads them from the server.
	cached  client.Client
	live    client.Reader
	cluster *kube.Client
	events  events.EventRecorder
	metrics *metrics

	// selector is no filter of the cache, since a dependency or a rival may be in another share.
	selector labels.Selector
	polls    *polls
	slots    *slots
	wake     chan event.GenericEvent
	// packages changes whenever a file under the package root does, if packages are followed.
	packages atomic.Uint64

	mu    sync.Mutex
	memos map[types.NamespacedName]*memo
	// claims has the HullRelease that a release, by namespace and name, belongs to.
	claims map[types.NamespacedName]string
}

// Run serves until ctx ends. A run that is under way then records its interruption, and the next controller finishes it.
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
	// The cache would only wait, in silence, for what is missing.
	if err := mgr.GetAPIReader().List(ctx, &hullv1.HullReleaseList{}, client.InNamespace(options.WatchNamespace),
		client.Limit(1)); meta.IsNoMatchError(err) {
		return ErrNoCRD
	} else if err != nil {
		return fmt.Errorf("list HullReleases: %w", err)
	}
	if options.LeaderElect {
		if err := checkLease(ctx, cluster, options.leaderLease()); err != nil {
			return fmt.Errorf("--leader-elect: %w", err)
		}
	}

	r := &reconciler{
		Options: options, cached: mgr.GetClient(), live: mgr.GetAPIReader(), cluster: cluster,
		events: mgr.GetEventRecorder("hull-controller"), metrics: newMetrics(),
		selector: selector, slots: newSlots(options), wake: make(chan event.GenericEvent),
		memos: map[types.NamespacedName]*memo{}, claims: map[types.NamespacedName]string{},
	}
	r.polls = &polls{ctx: ctx, options: options, current: map[[3]string]*poll{}, clients: map[string]*registry.Client{}}
	if len(options.AllowedSources) > 0 {
		if r.polls.cacheDir, err = os.MkdirTemp("", "hull-sources-"); err != nil {
			return fmt.Errorf("make a cache for remote sources: %w", err)
		}
		defer os.RemoveAll(r.polls.cacheDir) //nolint:errcheck // The system clears what is left.
	}
	r.notePackages()
	err = cmp.Or(
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("ping", healthz.Ping),
		mgr.GetFieldIndexer().IndexField(ctx, &hullv1.HullRelease{}, byRelease, releaseOf),
		mgr.GetFieldIndexer().IndexField(ctx, &hullv1.HullRelease{}, byDependency, dependenciesOf),
		mgr.Add(manager.RunnableFunc(r.sweepEachInterval)),
		builder.ControllerManagedBy(mgr).
			For(&hullv1.HullRelease{}, builder.WithPredicates(predicate.NewPredicateFuncs(r.endOutdatedRun))).
			Watches(&hullv1.HullRelease{}, handler.EnqueueRequestsFromMapFunc(r.dependents)).
			WatchesRawSource(source.Channel(r.wake, &handler.EnqueueRequestForObject{})).
			WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
			Complete(r))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func newManager(config *rest.Config, options Options) (manager.Manager, error) {
	scheme := runtime.NewScheme()
	if err := hullv1.AddToScheme(scheme); err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.QPS = -1 // The server paces its clients.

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
		Metrics:                metricsserver.Options{BindAddress: cmp.Or(options.MetricsAddress, "0")},
		HealthProbeBindAddress: options.ProbeAddress,
		LeaderElection:         options.LeaderElect, LeaderElectionID: options.leaderLease().Name, LeaderElectionReleaseOnCancel: true,
		LeaderElectionNamespace: options.leaderLease().Namespace,
	})
}
