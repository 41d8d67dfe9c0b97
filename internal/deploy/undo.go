package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// An undo restores a snapshot of the running objects, and does not apply the previous revision's manifests.
// So it also brings back what no manifest has: a hand edit that the upgrade overwrote, or an object that it took over.

// snapshot is what was running before the first hook. It is only in memory, so a run that is killed cannot be undone.
// The next run then applies every object, and prunes by the pending revision's inventory.
type snapshot struct {
	// objects are those that the steps cover.
	objects []object.Object
	// hooks are those that the run's hooks replace. [Check] finds them.
	hooks []object.Object
	// unrelated are those of earlier hooks, which [planSteps] finds, and kept ones.
	// The run does not write them, but a hook's Job may delete them.
	unrelated []object.Object
}

// completeSnapshot adds the objects of the steps to the change's snapshot, as they were read for the plan.
func completeSnapshot(ctx context.Context, r *Run, c Change) (snapshot, error) {
	before := c.before
	// To create an earlier hook's Job or Pod again would run it again.
	before.unrelated = slices.DeleteFunc(slices.Clone(before.unrelated), object.Object.RunsToEnd)
	kept := c.Steps.Only(plan.Keep).Where(func(s *plan.Step) bool { return s.Running.UID() != "" })
	before.unrelated = append(before.unrelated, kept.Running()...)

	for _, step := range c.Steps.Only(plan.Update, plan.Replace, plan.None, plan.Delete) {
		o := step.Running
		if !o.Exists() || step.Shared {
			continue
		}
		// The plan has read the object in the package's new API version. It has to go back in its old one.
		if step.State.Exists() && step.State.APIVersion() != o.APIVersion() {
			old, err := r.Client.Get(ctx, step.State.Ref())
			if kube.Fatal(err) {
				return snapshot{}, err
			}
			o = cmp.Or(old, o)
		}
		before.objects = append(before.objects, o)
	}
	return before, nil
}

// Undo takes back a change that failed, given the Journal of what it did. It restores the snapshot and deletes
// what the change created, between the deployed revision's rollback hooks. It makes no revision, and leaves required
// releases installed. [plan.Undo] decides on each object, and keeps those that may hold data.
//
// It goes on past a hook that fails and past an object that it cannot restore. Its own Journal has those errors.
func Undo(ctx context.Context, r *Run, c Change, done *Journal) *Journal {
	back := onDeployed(release.Rollback, c.History, c.Options)
	r.Client.Expect(back.Content.Objects)
	j := newJournal(back)
	j.Err = undoSteps(ctx, r, c, done, back, j)
	if cause := context.Cause(ctx); errors.Is(cause, store.ErrLockLost) {
		j.Err = cause
	}
	return j
}

// undoSteps carries out the change back, which reverses the failed one, and notes what it does in j.
func undoSteps(ctx context.Context, r *Run, failed Change, done *Journal, back Change, j *Journal) error {
	j.HookErr = runHooks(ctx, r, back, j, back.prePhase())

	// The plan is made only now, so that it sees what those hooks have done.
	existed := existedBefore(failed.before, done)
	toRestore := restorable(existed, failed.Content, j)
	created, missing := createdBy(failed, done, back, existed)
	situation, err := readSituation(ctx, r, back, release.Content{Objects: missing}, created, object.Refs(toRestore)...)
	if err != nil {
		return err
	}
	steps, planErr := plan.Undo(plan.UndoSituation{
		Situation:   situation,
		Before:      toRestore,
		Touched:     done.Touched,
		HookObjects: object.Index(failed.Content.HookObjects()),
		HookPodsRan: done.HookPodsRan,
	})
	if planErr != nil && len(steps) == 0 {
		return planErr
	}
	j.Steps = steps

	writeErr := writeObjects(ctx, r, back, j, continuePastFailure)
	restored := j.Steps.Where(func(s *plan.Step) bool { return s.Own() && j.answer(s).Exists() })
	waitErr := awaitRequired(ctx, r, back, j, restored)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if waitErr != nil { // They may not have been ready before the change either.
		r.Warn("the objects are back as they were, but %v", waitErr)
	}

	postErr := runHooks(ctx, r, back, j, back.postPhase())
	j.HookErr = errors.Join(j.HookErr, postErr)
	deleteErr := deleteObjects(ctx, r, back, j, j.Steps)
	return errors.Join(planErr, writeErr, deleteErr, notRestored(j.Steps))
}

// existedBefore returns the objects of the snapshot that the run may have changed.
func existedBefore(before snapshot, done *Journal) map[object.ID]object.Object {
	existed := object.Index(slices.Concat(before.hooks, before.objects))
	if !done.HookPodsRan {
		return existed
	}
	for _, o := range before.unrelated {
		if !existed[o.ID()].Exists() {
			existed[o.ID()] = o
		}
	}
	return existed
}

// restorable returns the snapshot's objects in order, without those that the undo's own pre-rollback hooks have just written.
// An object that is also a regular one of the failed revision is restored all the same.
func restorable(existed map[object.ID]object.Object, failed release.Content, undo *Journal) []object.Object {
	regular := object.Index(failed.Objects)
	var objects []object.Object
	for id, o := range existed {
		if !undo.Touched[id] || regular[id].Exists() {
			objects = append(objects, o)
		}
	}
	slices.SortFunc(objects, func(a, b object.Object) int { return a.ID().Compare(b.ID()) })
	return objects
}

// createdBy returns the objects that the failed change may have created, for the undo to delete.
//
// The deployed revision may have some of them too: they had been deleted by hand, and the change made them again.
// Those stay, and missing has the manifests that they go back to.
func createdBy(failed Change, done *Journal, back Change, existed map[object.ID]object.Object) (
	created []release.InventoryEntry, missing []object.Object,
) {
	rollbackHooks := object.Index(back.hookObjects(back.prePhase(), back.postPhase()))
	deployed := object.Index(back.Content.Objects)
	for _, entry := range failed.Content.Inventory {
		id := entry.ID()
		isNew := done.Touched[id] && !existed[id].Exists()
		if !isNew || rollbackHooks[id].Exists() {
			continue
		}
		created = append(created, release.InventoryEntry{Ref: entry.Ref, Hook: entry.Hook})
		if o := deployed[id]; o.Exists() && !o.Expires() {
			missing = append(missing, o)
		}
	}
	return created, missing
}

// notRestored has an error for each object of the snapshot that is not as it was.
func notRestored(steps plan.Plan) error {
	var errs []error
	for _, step := range steps.Where(func(s *plan.Step) bool { return s.Restores }) {
		if step.Reason != "" {
			errs = append(errs, fmt.Errorf("%s is not restored: %s", step.Ref, step.Reason))
		} else if step.Action == plan.Create && step.HoldsData() {
			errs = append(errs, fmt.Errorf("%s had been deleted, and is back without what it held", step.Ref))
		}
	}
	return errors.Join(errs...)
}
