package deploy

import (
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/release"
)

// Reconcile puts the deployed revision back where the cluster has drifted from
// it. It makes no revision and runs no hook. An object that cannot be restored
// does not stop the others, so there may be both a result and an error.
func (d *Deployer) Reconcile(ctx context.Context, target Target, options Options) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		head, err := r.find(ctx, target)
		if err != nil {
			return nil, err
		}
		// Anyone with a namespace can plant a record in it.
		if head.Namespace != target.Namespace {
			r.client = r.client.Confined(head.Namespace)
		}
		h, err := r.open(ctx, Target{Namespace: head.Namespace, Name: head.Name}, options)
		if err != nil {
			return nil, err
		}
		if !h.isDeployed() || h.Uninstalling {
			return nil, notDeployed(h.Release)
		}
		if h.Tool == object.Helm && h.Newest().Status == release.Pending {
			return nil, helmAtWork(h.Release)
		}

		c := &change{run: r, history: h, options: options, action: release.Reconcile, pkg: h.Deployed().Package}
		c.content.Objects = h.deployed.Content.Objects
		r.client.Expect(c.content.Objects)
		situation, _, err := c.situation(ctx, c.content, h.deployed, nil)
		if err != nil {
			return nil, err
		}
		steps, refused := plan.Make(situation)
		if !options.Drift.Strict && slices.ContainsFunc(steps, func(s *plan.Step) bool { return len(drift.Examine(s.Views, situation.Drift).AddedByHand()) > 0 }) {
			r.note("Fields that were added by hand stay; --strict removes them.")
		}
		if c.steps = steps.Where((*plan.Step).Writes); len(c.steps) == 0 && refused == nil {
			return c.leave(ctx)
		}
		return c.reconcile(ctx, refused)
	})
}

func (c *change) reconcile(ctx context.Context, refused error) (*Result, error) {
	if err := apply.CheckPermissions(ctx, c.client, c.needs(c.steps)); err != nil {
		return nil, err
	}
	var written map[object.ID]apply.Written
	var err error
	if c.options.DryRun != "" {
		_, err = c.restore(ctx, c.client, c.steps)
	} else {
		written, err = c.restoreLocked(ctx)
		c.steps = c.steps.Where(func(s *plan.Step) bool { return written[s.Ref.ID()].Answer.Exists() })
		err = errors.Join(err, c.await(ctx, c.steps, written))
	}
	err = errors.Join(refused, err)
	if c.steps = c.steps.Where((*plan.Step).Writes); len(c.steps) == 0 {
		return nil, err
	}
	return c.result(c.history.Deployed().Number, true), err
}

// restoreLocked holds the lock for the writes alone, so that no upgrade has to wait for a rollout.
func (c *change) restoreLocked(ctx context.Context) (map[object.ID]apply.Written, error) {
	if c.history.Tool == object.Helm { // Helm has no lock to take, and its record stays as it is.
		written, err := c.restore(ctx, c.client, c.steps)
		c.warnRewritten(written)
		return written, err
	}
	w, err := c.lock(ctx, c.history, c.action)
	if err != nil {
		return nil, err
	}
	defer w.Abandon()
	written, err := c.restore(w.While(ctx), w.Client(), c.steps)
	if errors.Is(err, release.ErrLockLost) {
		return written, err
	}
	renew, renewErr := c.renewAccepted(ctx, w, written)
	return written, errors.Join(err, renewErr, c.unlock(ctx, w, renew))
}
