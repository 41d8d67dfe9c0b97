package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// execute makes the revision.
func (c *change) execute(ctx context.Context) (*Result, error) {
	refusals, err := c.preflight(ctx)
	if err := cmp.Or(err, c.checkExpected(), apply.Join(refusals)); err != nil && c.action == release.Upgrade {
		return nil, c.noteRefusal(ctx, c.history, c.options, err)
	} else if err != nil {
		return nil, err
	}
	c.announceOverwrites()
	if c.options.DryRun != "" {
		return c.result(), c.skippedError()
	}
	if err := c.takeSnapshot(ctx); err != nil {
		return nil, err
	}
	if c.newNamespace {
		if err := c.createNamespace(ctx); err != nil {
			return nil, err
		}
	}

	w, err := c.lock(ctx, c.history, c.action)
	if err != nil {
		return nil, err
	}
	defer w.Abandon()
	ctx = w.While(ctx)
	if err := c.recordIntent(ctx, w); err != nil {
		return nil, errors.Join(err, c.unlock(ctx, w, func(head *release.Release) {
			if c.action == release.Upgrade {
				head.Refused = c.attempt(err)
			}
		}))
	}
	// From here to the commit, a crash leaves a pending revision that names all that may exist.
	if err := c.carryOut(ctx, w.Client()); err != nil {
		return nil, c.fail(ctx, w, err)
	}
	if err := c.commit(ctx, w); errors.Is(err, store.ErrLockLost) {
		return nil, c.fail(ctx, w, err) // What became ready may be the other run's work.
	} else if err != nil {
		return nil, fmt.Errorf("revision %d of %s was applied, but not recorded as deployed; run this again: %w",
			c.history.NextNumber(), c.history.Name, err)
	}
	return c.result(), c.skippedError()
}

// skippedError names what a rollback has left as it is.
func (c *change) skippedError() error {
	if len(c.skipped) == 0 {
		return nil
	}
	return fmt.Errorf("%s cannot go back:\n%w", count(len(c.skipped), "object"), apply.Join(c.skipped))
}

func (c *change) announceOverwrites() {
	var p plan.Preview
	p.Describe(c.steps.Where(func(s *plan.Step) bool { return !s.Shared && s.State.Exists() }), c.driftOptions(), nil, noSources)
	for _, resource := range p.Resources {
		for _, field := range resource.Fields {
			if field.Overrides != nil {
				c.Warn("the package changes %s: %s, which overrides %s", resource.Ref, field.Path, field.Overrides)
			} else if field.ChangedBy != nil {
				c.Warn("overwriting a change by %s to %s: %s", field.ChangedBy.Manager, resource.Ref, field.Path)
			} else if field.Overwrites && !c.history.Unsettled() { // Otherwise it may be the work of the run before.
				c.Warn("overwriting a change to %s: %s", resource.Ref, field.Path)
			}
		}
	}
}

func noSources(*document.Node, bool) []plan.Value { return nil }

func (c *change) recordIntent(ctx context.Context, w *store.Writer) error {
	ctx, cancel := afterward(ctx)
	defer cancel()
	holdings := c.withHooks(c.steps.HoldingsDuring(c.history.heldObjects()), c.oldHooks...)
	// An undo runs the deployed revision's hooks.
	c.content.Holdings = hold(holdings, hookHoldings(&c.history.deployed.Content))
	// A crash after Put leaves a blob that nothing names, and the next run sweeps it.
	blob, err := w.PutWithin(ctx, c.content, c.options.HistoryMax)
	if err != nil {
		return err
	}
	return w.Update(ctx, func(head *release.Release) { head.Append(c.revision(release.Pending, blob), c.options.HistoryMax) })
}

// carryOut notes each object that it may have changed, also if it fails.
func (c *change) carryOut(ctx context.Context, client *kube.Client) error {
	if _, err := c.applier(client).Write(ctx, c.steps.Where(func(s *plan.Step) bool { return s.Shared })); err != nil {
		return err
	}
	if pre := c.phases()[0]; len(c.hooksOf(pre)) > 0 {
		if err := c.runHooks(ctx, client, pre); err != nil {
			return err
		}
		if err := c.replan(ctx); err != nil {
			return err
		}
	}
	own := c.steps.Where((*plan.Step).Own)
	if writes := len(own.Where((*plan.Step).Writes)); writes > 0 {
		c.Note("Applying %s.", count(writes, "object"))
	}
	applier := c.applier(client)
	if err := c.write(ctx, applier, applier.Write); err != nil {
		return err
	}
	if err := c.await(ctx, client, own); err != nil {
		return err
	}
	if err := c.runHooks(ctx, client, c.phases()[1]); err != nil {
		return err
	}
	if c.options.Test && c.action != release.Rollback {
		if err := c.passTests(ctx); err != nil {
			return err
		}
	}
	return c.prune(ctx, applier)
}

// prune decides again what to delete: during the wait, an object may have found another owner.
func (c *change) prune(ctx context.Context, applier *apply.Applier) error {
	if len(c.steps.Only(plan.Delete)) == 0 {
		return nil
	}
	leaving := slices.DeleteFunc(c.history.heldObjects(), func(held release.Holding) bool {
		step := c.steps.Find(held.ID())
		return step != nil && step.Own()
	})
	situation, err := c.situation(ctx, release.Content{Hooks: c.content.Hooks, Tests: c.content.Tests}, leaving)
	if err != nil {
		return err
	}
	now, err := plan.Make(situation)
	if err != nil {
		return err
	}
	c.steps = c.steps.DeletingAs(now)
	for _, step := range c.steps.Only(plan.Delete) {
		c.touched[step.Ref.ID()] = true
	}
	kept, err := applier.Delete(ctx, c.steps)
	c.steps = c.steps.Keeping(kept)
	// The new revision is up. An object that will not go is no reason to take it back.
	if err != nil && len(kept) > 0 && ctx.Err() == nil {
		c.Warn("%v", err)
		return nil
	}
	return err
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// commit makes the pending revision the deployed one, in a single write of the head.
func (c *change) commit(ctx context.Context, w *store.Writer) error {
	ctx, cancel := afterward(ctx)
	defer cancel()
	applied := slices.DeleteFunc(slices.Clone(c.content.Objects), func(o object.Object) bool {
		return slices.ContainsFunc(c.skipped, func(r *apply.Refusal) bool { return r.Step.Ref.ID() == o.ID() })
	})
	outcome, err := c.putOutcome(ctx, w, release.Outcome{
		Accepted: renewed(applied, c.history.deployed.Outcome.Accepted, c.written),
		Holdings: c.withHooks(c.steps.HoldingsAfter(), c.oldHooks...),
	})
	if err != nil {
		return err
	}
	deploy := func(head *release.Release) {
		supersede(head)
		c.label(head)
		head.Newest().Status = release.Deployed
		head.Newest().Outcome = outcome
	}
	if !c.history.Stored() { // No run came before, so there is nothing to sweep.
		return w.Unlock(ctx, deploy)
	}
	return c.unlock(ctx, w, deploy)
}
