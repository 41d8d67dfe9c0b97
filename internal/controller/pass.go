package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/ready"
)

// pass is one look at one HullRelease.
type pass struct {
	*reconciler
	object   *hullv1.HullRelease
	memo     *memo
	deployer *deploy.Deployer
}

// errStale ends a pass that began from an outdated copy. The newer one's event starts the next.
var errStale = errors.New("the object has changed")

// Reconcile makes one pass. What goes wrong with a release goes into its
// status; only what keeps the controller from writing that is returned.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := &hullv1.HullRelease{}
	if err := r.cached.Get(ctx, request.NamespacedName, object); err != nil {
		r.forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	defer r.metrics.timePass(time.Now())

	p := &pass{reconciler: r, object: object, memo: r.memoOf(object)}
	p.deployer = r.deployerFor(r.cluster, r.tenantOf(object), "HullRelease "+request.String())
	again, err := p.act(ctx)
	switch {
	case err == nil:
		return reconcile.Result{RequeueAfter: again}, nil
	case ctx.Err() != nil, errors.Is(err, errStale), errors.Is(err, errOutdated), apierrors.IsConflict(err), apierrors.IsNotFound(err):
		p.debug("%v", err)
		return reconcile.Result{}, nil
	}
	p.warn(oneLine(err))
	return reconcile.Result{}, err
}

// act returns how soon the next pass is due, or zero for the next interval.
func (p *pass) act(ctx context.Context) (time.Duration, error) {
	switch {
	case !p.object.DeletionTimestamp.IsZero():
		return p.finalize(ctx)
	case p.object.Spec.Suspend:
		return 0, p.reportSuspended(ctx)
	}
	in, err := p.readInput(ctx)
	if _, unreachable := errors.AsType[*kube.UnreachableError](err); unreachable {
		return 0, err
	}
	if err != nil {
		return 0, p.reportFailed(ctx, err)
	}

	status := p.object.Status
	if status.Phase != hullv1.Deployed || status.ObservedInput != in.digest || p.memo.packages != in.packages {
		if wait := p.memo.backOff.remaining(in.String()); wait > 0 {
			if err := p.watchDrift(ctx); !errors.Is(err, errReleaseGone) {
				return wait, err
			}
			return wait, nil
		}
		return p.deploy(ctx, in)
	}
	p.debug("unchanged at revision %d", status.Revision)
	if err := p.watchDrift(ctx); !errors.Is(err, errReleaseGone) {
		return 0, err
	}
	return p.deploy(ctx, in)
}

// tenant is whose rights a release is handled with. With no account they are the controller's own.
type tenant struct {
	namespace, account string
}

func (r *reconciler) tenantOf(object *hullv1.HullRelease) tenant {
	return tenant{object.Namespace, cmp.Or(object.Spec.ServiceAccountName, r.DefaultServiceAccount)}
}

func (r *reconciler) deployerFor(cluster *kube.Client, t tenant, actor string) *deploy.Deployer {
	switch {
	case t.account != "":
		cluster = cluster.Impersonating("system:serviceaccount:" + t.namespace + ":" + t.account)
	case !r.AllowClusterScope:
		cluster = cluster.Confined(t.namespace)
	}
	return &deploy.Deployer{
		Client: cluster, Actor: actor, Lease: r.Lease, CachedHelm: true,
		Observer: observer{say: func(text string) { r.Debug(actor + ": " + text) }},
	}
}

func (p *pass) target() deploy.Target {
	return deploy.Target{Namespace: p.object.Namespace, Name: p.object.ReleaseName()}
}

func (p *pass) debug(format string, args ...any) {
	p.deployer.Observer.Note(fmt.Sprintf(format, args...))
}

func (p *pass) warn(message string) { p.Warn(p.deployer.Actor + ": " + message) }

// work runs a workflow in one of the slots, and gives the slot up as soon as
// the workflow only waits. A newer spec ends it with errOutdated.
func (p *pass) work(ctx context.Context, workflow func(context.Context) error) error {
	running, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	p.mu.Lock()
	p.memo.run = &run{p.object.Generation, cancel}
	p.mu.Unlock()

	select {
	case p.slots <- struct{}{}:
	case <-running.Done():
		return context.Cause(running)
	}
	free := sync.OnceFunc(func() { <-p.slots })
	defer free()

	// The cache may not have seen the last pass's own write yet.
	live := &hullv1.HullRelease{}
	if err := p.live.Get(ctx, client.ObjectKeyFromObject(p.object), live); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read the HullRelease: %w", err)
	}
	if live.ResourceVersion != p.object.ResourceVersion {
		return errStale
	}
	p.deployer.Observer = observer{say: p.deployer.Observer.Note, waiting: func(progress ready.Progress) {
		free()
		if err := p.reportProgress(running, progress); err != nil {
			p.debug("%v", err)
		}
	}}
	err := workflow(running)
	if err != nil && running.Err() != nil {
		return context.Cause(running)
	}
	return err
}

// interrupted reports whether an error of work says nothing about the release.
func interrupted(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || errors.Is(err, errStale) || errors.Is(err, errOutdated))
}

// observer keeps a workflow's remarks for --debug: the controller is silent while all is well.
type observer struct {
	say     func(string)
	waiting func(ready.Progress)
}

func (o observer) Warn(text string) { o.say(text) }

func (o observer) Note(text string) { o.say(text) }

func (o observer) Waiting(progress ready.Progress) {
	if o.waiting != nil {
		o.waiting(progress)
	}
}
