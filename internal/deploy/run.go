package deploy

import (
	"context"
	"errors"

	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release/store"
)

// Run is one attempt at a workflow: its client, what it knows of secrets, and where its messages go.
// It holds nothing of the change itself.
type Run struct {
	*inspect.Session
	deployer *Deployer
	// salvages says that an earlier attempt found a part of the record lost, and that this one goes on without it.
	salvages bool
}

// perform runs a workflow, and starts it over if another run changes the record before this one has the lock.
func perform[T any](ctx context.Context, d *Deployer, workflow func(context.Context, *Run) (T, error)) (T, error) {
	return inspect.Perform(ctx, &d.Inspector, func(ctx context.Context, s *inspect.Session) (T, error) {
		return workflow(ctx, &Run{Session: s, deployer: d})
	})
}

// performDespiteLoss is perform for the workflows that must work even if one of the record's Secrets has been deleted.
func performDespiteLoss[T any](ctx context.Context, d *Deployer, workflow func(context.Context, *Run) (T, error)) (T, error) {
	lost := false
	return inspect.Perform(ctx, &d.Inspector, func(ctx context.Context, s *inspect.Session) (T, error) {
		result, err := workflow(ctx, &Run{Session: s, deployer: d, salvages: lost})
		if errors.Is(err, store.ErrPartMissing) {
			lost = true
		}
		return result, err
	})
}

// withClient returns the run on another client, such as one whose writes stop when the lock is lost.
func (r *Run) withClient(client *kube.Client) *Run {
	other := *r
	other.Session = r.With(client)
	return &other
}

// target is the cluster and the namespace for the commands that messages offer.
func (r *Run) target(c Change) offer.Target { return r.deployer.Offer.In(c.History.Namespace) }

// driftOptions say what counts as drift in the release.
func (r *Run) driftOptions(c Change) drift.Options {
	return r.OptionsFor(c.History.deployed, c.Options.Drift)
}

func (r *Run) waitOptions(c Change) ready.Options {
	return ready.Options{
		Timeout: c.Options.Timeout, Rules: r.deployer.Health, Selector: c.History.Tool.Selector(),
		Progress: r.Waiting, Patient: r.deployer.Patient,
	}
}

// applier returns what writes the release's objects. It needs all steps of the run, since one write may depend on another.
func (r *Run) applier(c Change, all plan.Plan) *apply.Applier {
	return &apply.Applier{
		Client:  r.Client,
		Owner:   c.History.Marks(),
		Manager: c.fieldManager,
		Run:     all,
		Lenient: c.Options.Lenient || c.History.ClientSide(),
		Drift:   r.driftOptions(c),
		Wait:    r.waitOptions(c),
	}
}
