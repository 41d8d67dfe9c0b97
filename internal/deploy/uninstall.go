package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/release/store"
)

// Uninstall deletes what is the release's, and then its record. While an object
// can be neither deleted nor seen to be gone, the record stays.
//
// What Argo CD or Flux has taken over stays, and no hook runs then, since the application lives on.
func (d *Deployer) Uninstall(ctx context.Context, target inspect.Target, options Options) (*Result, error) {
	return performDespiteLoss(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		h, err := r.open(ctx, target, options)
		if err == nil && h.Tool.Foreign {
			err = r.adoptToUninstall(ctx, h, options)
		}
		if err != nil {
			return nil, err
		}
		if !h.Stored() && !h.Tool.Foreign {
			return nil, &inspect.NotFoundError{Target: target}
		}
		// Only a deployed revision has what its hooks need.
		c := removal{r.begin(release.Uninstall, h, h.newest.Revision.Package, options).rollOut(h.deployed.Content)}
		if c.steps, err = c.plan(ctx); err != nil {
			return nil, err
		}
		takeover := drift.TakeoverOf(c.steps.Views())
		if takeover != nil {
			c.options.NoHooks = true
			r.Note("The record of %s is outdated: %s. Those stay, and no hook runs.", h.Name, takeover)
		}
		hooks, err := c.planHook(ctx, c.hookSituation(c.hookObjects("pre-delete", "post-delete")))
		if err == nil && options.DryRun != ClientDryRun {
			err = apply.CheckPermissions(ctx, r.Client, c.needs(slices.Concat(c.steps, hooks.Plan)))
		}
		if err == nil && options.DryRun == "" {
			err = c.uninstall(ctx)
		}
		if err != nil {
			return nil, err
		}
		result := c.changed(h.deployed.Revision.Number, c.steps)
		result.OutdatedBy = takeover
		return result, nil
	})
}

// adoptToUninstall needs no Options.Adopt for an outdated record. Helm no longer
// manages that release, and its own uninstall would delete the other tool's objects.
func (r *run) adoptToUninstall(ctx context.Context, h *history, options Options) error {
	takeover, err := r.Takeover(ctx, h.latest())
	if err != nil {
		return err
	}
	options.Adopt = options.Adopt || takeover != nil
	options.leavesTakenOver = true
	return r.adoptOnTheWay(ctx, h, options)
}

// removal is the rollout of an uninstall. Its content is there for the hooks.
type removal struct {
	*rollout
}

func (c removal) dropsRecord() bool { return !c.options.KeepHistory || len(c.history.Revisions) == 0 }

func (c removal) allHoldings() []release.Holding {
	return hold(c.history.newest.Holdings(), hookHoldings(&c.content))
}

// plan decides what becomes of each object, now that none is wanted.
func (c removal) plan(ctx context.Context) (plan.Plan, error) {
	situation, err := c.situation(ctx, release.Content{}, c.allHoldings())
	if err != nil {
		return nil, err
	}
	situation.DropsRecord = c.dropsRecord()
	return plan.Make(situation)
}

func (c removal) uninstall(ctx context.Context) error {
	w, err := c.lock(ctx, c.history, c.action)
	if err != nil {
		return err
	}
	defer w.Abandon()
	held := w.While(ctx)
	if err := c.removeAll(held, w); err != nil {
		failure := &FailedError{c.action, c.history.Name, err, "The release is still on record. Run this again to finish."}
		if errors.Is(err, store.ErrLockLost) {
			return failure
		}
		return errors.Join(failure, c.unlock(ctx, w, unchanged))
	}

	closing, cancel := afterward(ctx)
	defer cancel()
	switch {
	case !c.dropsRecord():
		return c.recordUninstall(closing, w)
	case len(c.ownNamespace().Only(plan.Delete)) == 0:
		if err := c.applier(w.Client()).NoteKept(closing, c.steps); err != nil {
			c.Warn("%v", err)
		}
		// Left behind, Helm's hidden records would keep Helm from ever using the name again.
		if c.history.Adopted > 0 {
			if err := (helm.Store{Client: w.Client()}).DeleteHidden(closing, c.history.Namespace, c.history.Name); err != nil {
				return err
			}
		}
		return w.Purge(closing)
	}
	// The record goes with the namespace, so no crash can leave one without the other.
	return cmp.Or(c.unlock(ctx, w, unchanged), c.remove(ctx, c.Client, c.ownNamespace()))
}

// removeAll deletes everything but the namespace that holds the record.
func (c removal) removeAll(ctx context.Context, w *store.Writer) error {
	if !c.history.Uninstalling {
		if err := c.runHooks(ctx, w.Client(), "pre-delete"); err != nil {
			return err
		}
		// After a crash, the hooks must not run again without the objects that they need.
		if err := w.Update(ctx, func(head *release.Release) { head.Uninstalling = true }); err != nil {
			return err
		}
	}
	// Each plan covers all holdings, since a hook's Secret may open another object's claim.
	c.steps = nil
	remove := func(chosen func(*plan.Step) bool) error {
		steps, err := c.plan(ctx)
		if err != nil {
			return err
		}
		steps = steps.Where(chosen)
		c.steps = append(c.steps, steps...)
		return c.remove(ctx, w.Client(), steps.Where(func(s *plan.Step) bool { return s.Ref != c.namespaceRef() }))
	}
	if err := remove(func(s *plan.Step) bool { return !s.Hook() }); err != nil {
		return err
	}
	if err := c.runHooks(ctx, w.Client(), "post-delete"); err != nil {
		return err
	}
	if slices.ContainsFunc(c.allHoldings(), func(held release.Holding) bool { return held.Hook }) {
		if err := remove((*plan.Step).Hook); err != nil {
			return err
		}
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
func (c removal) recordUninstall(ctx context.Context, w *store.Writer) error {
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
