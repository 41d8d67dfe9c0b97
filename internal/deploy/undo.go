package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// takeSnapshot notes the objects as the plan found them. One that moves to another version is read in the one it has.
func (c *change) takeSnapshot(ctx context.Context) error {
	kept := c.steps.Only(plan.Keep).Where(func(s *plan.Step) bool { return s.Running.UID() != "" })
	c.before.bystanders = append(slices.DeleteFunc(c.before.bystanders, object.Object.RunsToEnd), kept.Running()...)
	for _, step := range c.steps.Only(plan.Update, plan.Replace, plan.None, plan.Delete) {
		o := step.Running
		if o.Exists() && step.State.Exists() && step.State.APIVersion() != o.APIVersion() {
			old, err := c.Client.Get(ctx, step.State.Ref())
			if kube.Fatal(err) {
				return err
			}
			o = cmp.Or(old, o)
		}
		if o.Exists() && !step.Shared {
			c.before.objects = append(c.before.objects, o)
		}
	}
	return nil
}

// undoing is the rollout that takes a change back.
type undoing struct {
	*rollout
	// hookFailures do not stop it.
	hookFailures []error
}

// undo returns the release's objects to their state before the run, between the
// deployed revision's rollback hooks. It makes no revision, and goes on past
// what it cannot restore.
func (c *change) undo(ctx context.Context, client *kube.Client) (*undoing, error) {
	deployed := c.history.deployed
	back := &undoing{rollout: c.begin(release.Rollback, c.history, deployed.Revision.Package, c.options).rollOut(deployed.Content)}
	c.Client.Expect(deployed.Content.Objects)

	back.hookFailures = []error{back.runHooks(ctx, client, "pre-rollback")}
	refused := c.planUndo(ctx, back)
	if back.steps == nil && refused != nil {
		return back, refused
	}
	applier := back.applier(client)
	failures := []error{refused, back.write(ctx, applier, applier.WriteAll)}

	restored := back.steps.Where(func(s *plan.Step) bool { return s.Own() && back.written[s.Ref.ID()].Answer.Exists() })
	if err := back.await(ctx, client, restored); ctx.Err() != nil {
		return back, context.Cause(ctx)
	} else if err != nil {
		c.Warn("the objects are back as they were, but %v", err)
	}
	back.hookFailures = append(back.hookFailures, back.runHooks(ctx, client, "post-rollback"))
	failures = append(failures, back.remove(ctx, client, back.steps))

	for _, step := range back.steps.Where(func(s *plan.Step) bool { return s.Restores }) {
		if step.Reason != "" {
			failures = append(failures, fmt.Errorf("%s is not restored: %s", step.Ref, step.Reason))
		} else if step.Action == plan.Create && step.HoldsData() {
			failures = append(failures, fmt.Errorf("%s had been deleted, and is back without what it held", step.Ref))
		}
	}
	return back, errors.Join(failures...)
}

// planUndo gives back its steps. They leave alone what its hooks have written, or will.
func (c *change) planUndo(ctx context.Context, back *undoing) error {
	hooks := object.Index(c.content.HookObjects())
	rollbackHooks := object.Index(back.hookObjects(back.phases()...))
	own := object.Index(c.content.Objects)
	known := object.Index(slices.Concat(c.before.hooks, c.before.objects))
	for _, o := range c.before.bystanders {
		if c.programsRan && !known[o.ID()].Exists() {
			known[o.ID()] = o
		}
	}
	before := slices.SortedFunc(maps.Values(known), func(a, b object.Object) int { return a.ID().Compare(b.ID()) })
	before = slices.DeleteFunc(before, func(o object.Object) bool { return back.touched[o.ID()] && !own[o.ID()].Exists() })

	var created []release.Holding
	var wanted release.Content
	deployed := object.Index(back.content.Objects)
	for _, held := range c.content.Holdings {
		if id := held.ID(); c.touched[id] && !known[id].Exists() && !rollbackHooks[id].Exists() {
			created = append(created, release.Holding{Ref: held.Ref, Hook: held.Hook})
			if o := deployed[id]; o.Exists() && !o.Expires() { // It had been deleted by hand.
				wanted.Objects = append(wanted.Objects, o)
			}
		}
	}
	situation, err := back.situation(ctx, wanted, created, object.Refs(before)...)
	if err != nil {
		return err
	}
	back.steps, err = plan.Undo(plan.UndoSituation{
		Situation: situation, Before: before, Touched: c.touched, HookObjects: hooks, ProgramsRan: c.programsRan,
	})
	return err
}

// recordUndo stores what the release holds after its undo, and returns the edit that marks the revision as undone.
func (c *change) recordUndo(ctx context.Context, w *store.Writer, back *undoing) (func(*release.Release), error) {
	ctx, cancel := afterward(ctx)
	defer cancel()
	holdings := back.steps.Where(func(s *plan.Step) bool { return !s.Restores && !s.Own() }).HoldingsAfter()
	for _, held := range c.history.newest.Holdings() {
		if !slices.ContainsFunc(holdings, func(kept release.Holding) bool { return kept.ID() == held.ID() }) {
			holdings = append(holdings, held)
		}
	}
	outcome, err := c.putOutcome(ctx, w, release.Outcome{Holdings: back.withHooks(holdings)})
	if err != nil {
		return unchanged, err
	}

	// An object that was made anew is the deployed revision's as before, under another UID.
	renewals := map[object.ID]apply.Written{}
	accepted := object.Index(c.history.deployed.Outcome.Accepted)
	for id, written := range back.written {
		if written.Accepted.Exists() {
			renewals[id] = written
		} else if old := accepted[id]; old.Exists() && written.Answer.Exists() && old.UID() != written.Answer.UID() {
			renewals[id] = apply.Written{Accepted: old.SetText(written.Answer.UID(), "metadata", "uid")}
		}
	}
	renew, err := c.renewAccepted(ctx, w, renewals)
	return func(head *release.Release) {
		renew(head)
		head.Newest().Undone = true
		head.Newest().Outcome = outcome
	}, err
}
