package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/helmrelease"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/release"
)

// Uninstall deletes what is the release's, and then its record. While an object
// can be neither deleted nor seen to be gone, the record stays.
func (d *Deployer) Uninstall(ctx context.Context, target Target, keepHistory bool, options Options) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		h, err := r.openToChange(ctx, target, options)
		if err != nil {
			return nil, err
		}
		if !h.Stored() {
			return nil, &NotFoundError{target}
		}
		// Only a deployed revision has what its hooks need.
		c := &change{run: r, history: h, options: options, action: release.Uninstall, pkg: h.newest.Revision.Package, content: h.deployed.Content}
		if c.steps, err = c.removal(ctx, h.newest.Holdings()); err != nil {
			return nil, err
		}
		if keepHistory {
			c.keepOwnNamespace()
		}
		hooks, err := c.hookSteps(ctx, c.hookObjects("pre-delete", "post-delete"))
		if err == nil && options.DryRun != ClientDryRun {
			err = apply.CheckPermissions(ctx, r.client, c.needs(slices.Concat(c.steps, hooks)))
		}
		if err == nil && options.DryRun == "" {
			err = c.uninstall(ctx, keepHistory && len(h.Revisions) > 0)
		}
		if err != nil {
			return nil, err
		}
		return c.result(h.deployed.Revision.Number, true), nil
	})
}

// removal plans for none of the holdings to be wanted.
func (c *change) removal(ctx context.Context, holdings []release.Holding) (plan.Plan, error) {
	situation, _, err := c.situation(ctx, release.Content{}, c.history.deployed, holdings)
	if err != nil {
		return nil, err
	}
	steps, err := plan.Make(situation)
	for _, step := range steps {
		if outside, ok := errors.AsType[*kube.OutsideError](step.Unreadable); ok {
			step.Action, step.Reason = plan.Disown, outside.Error()
		}
	}
	return steps, err
}

func (c *change) uninstall(ctx context.Context, keepHistory bool) error {
	w, err := c.lock(ctx, c.history, c.action)
	if err != nil {
		return err
	}
	defer w.Abandon()
	held := w.While(ctx)
	if err := c.removeAll(held, w); err != nil {
		failure := &FailedError{c.action, c.history.Name, err, "The release is still on record. Run this again to finish."}
		if errors.Is(err, release.ErrLockLost) {
			return failure
		}
		return errors.Join(failure, c.unlock(ctx, w, unchanged))
	}

	closing, cancel := afterward(ctx)
	defer cancel()
	switch {
	case keepHistory:
		c.keepOwnNamespace()
		return c.recordUninstall(closing, w)
	case len(c.ownNamespace().Only(plan.Delete)) == 0:
		// Left behind, Helm's hidden records would keep Helm from ever using the name again.
		if c.history.Adopted > 0 {
			if err := (helmrelease.Store{Client: w.Client()}).DeleteHidden(closing, c.history.Namespace, c.history.Name); err != nil {
				return err
			}
		}
		return w.Purge(closing)
	}
	// The record goes with the namespace, so no crash can leave one without the other.
	return cmp.Or(c.unlock(ctx, w, unchanged), c.applier(c.client).Delete(ctx, c.ownNamespace(), c.options.Wait))
}

// removeAll deletes everything but the namespace that holds the record.
func (c *change) removeAll(ctx context.Context, w *release.Writer) error {
	if !c.history.Uninstalling {
		if err := c.runHooks(ctx, w.Client(), "pre-delete"); err != nil {
			return err
		}
		// After a crash, the hooks must not run again without the objects that they need.
		if err := w.Update(ctx, func(head *release.Release) { head.Uninstalling = true }); err != nil {
			return err
		}
	}
	c.steps = nil
	remove := func(holdings []release.Holding) error {
		steps, err := c.removal(ctx, holdings)
		if err != nil {
			return err
		}
		c.steps = append(c.steps, steps...)
		return c.applier(w.Client()).Delete(ctx, steps.Where(func(s *plan.Step) bool { return s.Ref != c.namespaceRef() }), c.options.Wait)
	}
	if err := remove(c.history.holdings(false)); err != nil {
		return err
	}
	if err := c.runHooks(ctx, w.Client(), "post-delete"); err != nil {
		return err
	}
	if err := remove(c.history.holdings(true)); err != nil {
		return err
	}

	var unknown []error
	for _, step := range c.steps.Only(plan.Keep) {
		if step.Unreadable != nil {
			unknown = append(unknown, fmt.Errorf("%s is unknown: %w", step.Ref, step.Unreadable))
		}
	}
	return errors.Join(unknown...)
}

// recordUninstall ends the history with a revision that holds only what was kept.
func (c *change) recordUninstall(ctx context.Context, w *release.Writer) error {
	if c.history.Newest().Status == release.Uninstalled {
		return c.unlock(ctx, w, func(head *release.Release) { head.Uninstalling = false })
	}
	revision := c.revision(release.Uninstalled, cmp.Or(c.history.Deployed(), c.history.Newest()).Content)
	var err error
	if revision.Outcome, err = w.Put(ctx, release.Outcome{Holdings: c.steps.HoldingsAfter()}); err != nil {
		return err
	}
	return c.unlock(ctx, w, func(head *release.Release) {
		supersede(head)
		head.Append(revision, 0)
	})
}
