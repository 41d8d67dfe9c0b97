package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/source/fetch/registry"
)

// pass is one look at one HullRelease.
type pass struct {
	*reconciler
	object   *hullv1.HullRelease
	memo     *memo
	deployer *deploy.Deployer
	// due is when its source is to be polled again, or zero.
	due time.Time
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
	} else if !r.serves(object) {
		r.forget(request.NamespacedName)
		return reconcile.Result{}, nil
	}
	defer r.metrics.timePass(time.Now())

	p := &pass{reconciler: r, object: object, memo: r.memoOf(object)}
	p.deployer = r.deployerFor(r.cluster, r.tenantOf(object), "HullRelease "+request.String())
	again, err := p.act(ctx)
	if poll := max(time.Until(p.due), time.Millisecond); !p.due.IsZero() {
		again = min(cmp.Or(again, poll), poll)
	}
	switch {
	case err == nil:
		return reconcile.Result{RequeueAfter: again}, nil
	case ctx.Err() != nil, errors.Is(err, errStale), errors.Is(err, errOutdated), apierrors.IsConflict(err), apierrors.IsNotFound(err):
		p.debug("%v", err)
		return reconcile.Result{RequeueAfter: again}, nil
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
	switch {
	case is[*kube.UnreachableError](cmp.Or(err, in.sourceFault)), ctx.Err() != nil:
		return 0, cmp.Or(err, in.sourceFault)
	case is[*absentError](err):
		return 0, p.waitFor(ctx, input{sourceFault: err}, "ValuesNotReady", err)
	case err != nil:
		return 0, p.reportFailed(ctx, err)
	}
	if err := p.reportSource(ctx, in); err != nil {
		return 0, err
	}

	switch stateOf(p.object, in, p.memo) {
	case backingOff:
		_, err := p.watch(ctx, in)
		return max(p.memo.backOff.remaining(in.String()), time.Millisecond), err
	case exhausted:
		_, err := p.watch(ctx, in)
		return 0, cmp.Or(err, p.report(ctx, func(s status) { s.set(hullv1.Reconciling, metav1.ConditionFalse, string(hullv1.Failed), "") }))
	case upToDate:
		p.debug("unchanged at revision %d", p.object.Status.Revision)
		if needsDeploy, err := p.watch(ctx, in); err != nil || !needsDeploy {
			return 0, err
		}
	}
	switch fault := in.sourceFault; {
	case fault == nil:
		return p.deploy(ctx, in)
	case is[*registry.RefusedError](fault):
		if err := p.reportFailed(ctx, fault); err != nil {
			return 0, err
		}
		_, err := p.watch(ctx, in)
		return 0, err
	}
	return 0, p.waitFor(ctx, in, "SourceNotReady", in.sourceFault)
}

// waitFor goes on looking for drift in what is running.
func (p *pass) waitFor(ctx context.Context, in input, reason string, cause error) error {
	// A source that fails slowly keeps its last message while it is asked again.
	waiting := meta.FindStatusCondition(p.object.Status.Conditions, hullv1.Reconciling)
	if !errors.Is(cause, errPolling) || waiting == nil || waiting.Reason != reason {
		if err := p.reportWaiting(ctx, reason, oneLine(cause)); err != nil {
			return err
		}
	}
	_, err := p.watch(ctx, in)
	return err
}

func is[E error](err error) bool {
	_, found := errors.AsType[E](err)
	return found
}

// serves reports whether an object is in this controller's share.
func (r *reconciler) serves(o client.Object) bool {
	return r.selector.Matches(labels.Set(o.GetLabels()))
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
	debug := observer{say: func(text string) { r.Debug(actor + ": " + text) }}
	inspector := inspect.Inspector{Client: cluster, Observer: debug, CachedLists: true, Decrypt: refuseCiphertext}
	return &deploy.Deployer{Inspector: inspector, Actor: actor, Lease: r.Lease, Patient: true}
}

func (p *pass) target() inspect.Target {
	return inspect.Target{Namespace: p.object.Namespace, Name: p.object.ReleaseName()}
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

	free, err := p.slots.take(running, p.object.Namespace)
	if err != nil {
		return err
	}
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
	err = workflow(running)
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

func (o observer) Advise(_ inspect.Topic, text string) { o.say(text) }

func (o observer) Waiting(progress ready.Progress) {
	if o.waiting != nil {
		o.waiting(progress)
	}
}
