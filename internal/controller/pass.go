package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/deploy"
	"hull.dev/hull/internal/inspect"
)

// pass is one call of Reconcile for one HullRelease. An object has only one pass at a time.
type pass struct {
	*reconciler
	object *hullv1.HullRelease
	memo   *memo
	// deployer has the rights of the object's tenant.
	deployer *deploy.Deployer
	// nextPoll is when the object's remote source is to be polled again. It is zero if there is none.
	nextPoll time.Time
}

// soonest is the shortest wait that can be asked for, since zero means no requeue at all.
const soonest = time.Millisecond

// Reconcile makes one pass. What goes wrong with a release goes into its status, and is retried by hull's own rules.
// Only an error that keeps the controller from writing that status is returned, for controller-runtime to retry.
func (r *reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	object := &hullv1.HullRelease{}
	err := r.cached.Get(ctx, request.NamespacedName, object)
	if err != nil || !r.serves(object) {
		r.forget(request.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	defer r.metrics.timePass(time.Now())

	p := &pass{reconciler: r, object: object, memo: r.memoOf(object)}
	p.deployer = r.deployerFor(r.cluster, r.tenantOf(object), deploy.ControllerActor+request.String())
	wait, err := p.run(ctx)
	if err != nil {
		if !isHarmless(ctx, err) {
			p.warn(oneLine(err))
			return reconcile.Result{}, err
		}
		p.debug("%v", err)
	}
	return reconcile.Result{RequeueAfter: p.orAtNextPoll(wait)}, nil
}

// run observes the object, names its state, and acts on that. Like act, it returns
// how soon the next pass is due, or zero if the next sweep is soon enough.
func (p *pass) run(ctx context.Context) (time.Duration, error) {
	seen := p.observe(ctx)
	state := stateOf(seen)
	if state.hasInput() {
		if err := p.reportSource(ctx, seen.input); err != nil {
			return 0, err
		}
	}
	return p.act(ctx, state, seen)
}

// observe gathers what stateOf needs, and writes nothing.
func (p *pass) observe(ctx context.Context) observation {
	seen := observation{object: p.object}
	if isDeleting(p.object) || p.object.Spec.Suspend {
		return seen
	}
	seen.input, seen.inputErr = p.readInput(ctx)
	seen.stopping = ctx.Err() != nil
	seen.deployedPackages = p.memo.packages
	seen.backingOff = p.memo.backOff.remaining(seen.input.String()) > 0
	return seen
}

// act does what a state calls for.
func (p *pass) act(ctx context.Context, state state, seen observation) (time.Duration, error) {
	in := seen.input
	switch state {
	case deleting:
		return p.finalize(ctx)
	case suspended:
		return 0, p.reportSuspended(ctx)
	case inputUnknown:
		return 0, seen.readErr()
	case valuesMissing:
		// With an error in the input, the check for drift does not try to render the package.
		return 0, p.waitFor(ctx, input{sourceErr: seen.inputErr}, "ValuesNotReady", seen.inputErr)
	case inputInvalid:
		return 0, p.reportFailed(ctx, seen.inputErr)
	case upToDate:
		return p.keepDeployed(ctx, seen)
	case exhausted:
		return 0, p.giveUp(ctx, in)
	case backingOff:
		err := p.handleSweepOnly(ctx, in)
		return max(p.memo.backOff.remaining(in.String()), soonest), err
	case sourceRefused:
		return 0, p.failOnSource(ctx, in)
	case sourceNotReady:
		return 0, p.waitFor(ctx, in, "SourceNotReady", in.sourceErr)
	case outOfDate:
		return p.deploy(ctx, in)
	}
	return 0, fmt.Errorf("the controller has no action for the state %q", state)
}

// keepDeployed handles what others have done to a release that is up to date. That may take a deploy, as after an uninstall by hand.
func (p *pass) keepDeployed(ctx context.Context, seen observation) (time.Duration, error) {
	p.debug("unchanged at revision %d", p.object.Status.Revision)
	needsDeploy, err := p.handleSweep(ctx, seen.input)
	if err != nil || !needsDeploy {
		return 0, err
	}
	return p.act(ctx, deployStateOf(seen.input), seen)
}

// handleSweepOnly handles drift in a state in which nothing can be deployed. An older revision may still be running.
func (p *pass) handleSweepOnly(ctx context.Context, in input) error {
	_, err := p.handleSweep(ctx, in)
	return err
}

func (p *pass) giveUp(ctx context.Context, in input) error {
	watchErr := p.handleSweepOnly(ctx, in)
	reportErr := p.reportExhausted(ctx)
	return cmp.Or(watchErr, reportErr)
}

func (p *pass) failOnSource(ctx context.Context, in input) error {
	if err := p.reportFailed(ctx, in.sourceErr); err != nil {
		return err
	}
	return p.handleSweepOnly(ctx, in)
}

// waitFor reports what the object is waiting for, and goes on handling drift.
func (p *pass) waitFor(ctx context.Context, in input, reason string, cause error) error {
	// A source that is slow to fail keeps its last message while it is polled again, so that the status does not flap.
	keepsMessage := errors.Is(cause, errPolling) && p.hasReason(hullv1.Reconciling, reason)
	if !keepsMessage {
		if err := p.reportWaiting(ctx, reason, oneLine(cause)); err != nil {
			return err
		}
	}
	return p.handleSweepOnly(ctx, in)
}

func (p *pass) hasReason(condition, reason string) bool {
	found := meta.FindStatusCondition(p.object.Status.Conditions, condition)
	return found != nil && found.Reason == reason
}

// isHarmless reports whether an error of a pass needs neither a warning nor a retry, because
// the controller is stopping, or the object has changed and its event starts the next pass.
func isHarmless(ctx context.Context, err error) bool {
	if interrupted(ctx, err) {
		return true
	}
	return apierrors.IsConflict(err) || apierrors.IsNotFound(err)
}

// orAtNextPoll shortens the wait for the next pass, so that it ends when the source's next poll is due.
func (p *pass) orAtNextPoll(wait time.Duration) time.Duration {
	if p.nextPoll.IsZero() {
		return wait
	}
	untilPoll := max(time.Until(p.nextPoll), soonest)
	if wait == 0 {
		return untilPoll
	}
	return min(wait, untilPoll)
}

func (p *pass) target() inspect.Target {
	return inspect.Target{Namespace: p.object.Namespace, Name: p.object.ReleaseName()}
}

func (p *pass) debug(format string, args ...any) {
	p.deployer.Observer.Note(fmt.Sprintf(format, args...))
}

func (p *pass) warn(message string) { p.Warn(p.deployer.Actor + ": " + message) }
