package controller

import (
	"context"
	"errors"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	hullv1 "hull.dev/hull/api/v1"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

var (
	// errStale ends a pass that began from an outdated copy of its object. The newer copy's event starts the next pass.
	errStale = errors.New("the object has changed")
	// errOutdated cancels a workflow that is under way.
	errOutdated = errors.New("a newer spec arrived")
)

// run is a workflow, such as an upgrade, that is under way for one generation of a spec.
type run struct {
	generation int64
	cancel     context.CancelCauseFunc
}

// work runs a workflow in one of the slots. It frees the slot as soon as the workflow only waits, so that a
// release that never gets ready delays no other. A newer spec ends the workflow with errOutdated.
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
	if err := p.checkNotStale(ctx); err != nil {
		return err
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

// checkNotStale asks the server, because the cache may not have seen the last pass's own write yet.
func (p *pass) checkNotStale(ctx context.Context) error {
	live := &hullv1.HullRelease{}
	err := p.live.Get(ctx, client.ObjectKeyFromObject(p.object), live)
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("read the HullRelease: %w", err)
	}
	if live.ResourceVersion != p.object.ResourceVersion {
		return errStale
	}
	return nil
}

// cancelOutdatedRun cancels an object's workflow if its spec has changed, or if it is no longer this controller's.
// It is a predicate that lets every event through, because in the queue the event would wait for that very workflow.
func (r *reconciler) cancelOutdatedRun(o client.Object) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	m := r.memos[client.ObjectKeyFromObject(o)]
	if m == nil || m.run == nil {
		return true
	}
	if o.GetGeneration() > m.run.generation || !r.serves(o) {
		m.run.cancel(errOutdated)
	}
	return true
}

// interrupted reports whether work ended for a reason that says nothing about the release, and so is no failure to report.
func interrupted(ctx context.Context, err error) bool {
	if err == nil {
		return false
	}
	objectChanged := errors.Is(err, errStale) || errors.Is(err, errOutdated)
	return objectChanged || ctx.Err() != nil
}

// observer prints a workflow's remarks only under --debug, because the controller is silent while all is well.
type observer struct {
	say     func(string)
	waiting func(ready.Progress)
}

func (o observer) Warn(text string) { o.say(text) }

func (o observer) Note(text string) { o.say(text) }

func (o observer) Advise(_ inspect.Topic, text string) { o.say(text) }

// Show drops the log. It is a tenant's, and the controller's own output is read by others.
func (o observer) Show(release.Log) {}

func (o observer) Waiting(progress ready.Progress) {
	if o.waiting != nil {
		o.waiting(progress)
	}
}
