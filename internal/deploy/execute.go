package deploy

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/sys/markup"
)

// Execute carries a checked change out. The caller holds the release's lock, and has stored the pending revision.
//
// It stops at the first failure, and undoes nothing. The Journal has the error, and each object that may have been changed.
func Execute(ctx context.Context, r *Run, c Change) *Journal {
	j := newJournal(c)
	j.Err = executeSteps(ctx, r, c, j)
	j.Interrupted = ctx.Err() != nil
	return j
}

func executeSteps(ctx context.Context, r *Run, c Change, j *Journal) error {
	// The CRDs of crds/ come first, since even the hooks may use their kinds.
	crds := j.Steps.Where(func(s *plan.Step) bool { return s.Shared })
	if _, err := r.applier(c, j.Steps).Write(ctx, crds); err != nil {
		return err
	}
	if len(c.hooksOf(c.prePhase())) > 0 {
		if err := runHooks(ctx, r, c, j, c.prePhase()); err != nil {
			return err
		}
		j.HooksEnded = recordTime()
		if err := replan(ctx, r, c, j); err != nil {
			return err
		}
	}

	own := j.Steps.Where((*plan.Step).Own)
	if writes := len(own.Where((*plan.Step).Writes)); writes > 0 {
		r.Note("Applying %s.", markup.Count(writes, "object"))
	}
	if err := writeObjects(ctx, r, c, j, stopAtFailure); err != nil {
		return err
	}
	if err := awaitReady(ctx, r, c, j, own); err != nil {
		return err
	}
	if err := runHooks(ctx, r, c, j, c.postPhase()); err != nil {
		return err
	}
	if c.Options.Test && c.Action != release.Rollback {
		if err := requireTests(ctx, r, c, j); err != nil {
			return err
		}
	}
	// Pruning comes last, so that the old objects serve until the new ones are ready.
	// Only one that is in the way has been deleted already: see writeObjects and unblockPods.
	return prune(ctx, r, c, j)
}

// replan reads the cluster, plans and checks the writes again after the pre hooks.
// Charts have hooks that delete or scale down an object, and count on the upgrade to bring it back.
func replan(ctx context.Context, r *Run, c Change, j *Journal) error {
	if err := awaitDeletions(ctx, r, c); err != nil {
		return err
	}
	situation, oldHooks, err := readRelease(ctx, r, c)
	if err != nil {
		return err
	}
	now, err := plan.Make(situation)
	if err != nil {
		return err
	}
	steps := j.Steps.WithWritesOf(now)

	results, err := r.applier(c, steps).Check(ctx, steps.Where((*plan.Step).Own))
	if err != nil {
		return err
	}
	steps, refusals := forceReplace(c, steps, results.Refusals)
	refusals = fatalRefusals(r, plan.RunAhead{Steps: steps}, refusals)
	if skipping, ok := skipForRollback(c.Action, steps, refusals); ok {
		steps = skipping
	} else if len(refusals) > 0 {
		return apply.Join(refusals)
	}
	j.Steps, j.Skipped, j.oldHooks = steps, refusals, oldHooks
	return nil
}

// awaitDeletions waits until those of the release's objects are gone that a hook has begun to delete.
func awaitDeletions(ctx context.Context, r *Run, c Change) error {
	readings, err := r.Client.Read(ctx, object.Refs(c.Content.Objects), c.History.Tool.Selector())
	if err != nil {
		return err
	}
	var terminating []object.Object
	for _, reading := range readings {
		if reading.Object.Terminating() {
			terminating = append(terminating, reading.Object)
		}
	}
	return ready.Gone(ctx, r.Client, terminating, r.waitOptions(c))
}

// prune deletes the objects that the package has dropped. It first reads them and decides again,
// since one may have found another owner during the wait.
func prune(ctx context.Context, r *Run, c Change, j *Journal) error {
	if c.Options.Handover.AwaitsReceivers() {
		j.Steps = j.Steps.PostponingDeletions()
	}
	if len(j.Steps.Only(plan.Delete)) == 0 {
		return nil
	}
	dropped := slices.DeleteFunc(c.History.objectInventory(), func(entry release.InventoryEntry) bool {
		step := j.Steps.Find(entry.ID())
		return step != nil && step.Own()
	})
	situation, err := readSituation(ctx, r, c, release.Content{Hooks: c.Content.Hooks, Tests: c.Content.Tests}, dropped)
	if err != nil {
		return err
	}
	now, err := plan.Make(situation)
	if err != nil {
		return err
	}

	steps := j.Steps.WithDeletionsRechecked(now)
	for _, step := range steps.Only(plan.Delete) {
		j.Touched[step.Ref.ID()] = true
	}
	kept, err := r.applier(c, j.Steps).Delete(ctx, steps)
	j.Steps = steps.Keeping(kept)
	if err == nil || ctx.Err() != nil {
		return err
	}
	// The new revision is ready, so an object that cannot be deleted is no reason to undo it. It stays in the inventory.
	if len(kept) > 0 {
		r.Warn("%v", err)
		return nil
	}
	return err
}
