package plan

import (
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// A failed upgrade is undone from snapshots, and not by applying the previous
// revision's manifests again. Manifests would also revert the hand edits and
// the replicas that were there before the run, which the run must not touch.
//
//  1. Before its first hook, the run takes a snapshot of each object that exists.
//  2. When it fails, it reads those objects again and calls Undo.
//  3. Undo gives each snapshot a step that restores it. Restored, in restore.go,
//     works out the content: the snapshot, plus what others have written since.
//  4. Undo deletes the objects that the run created, by the rules of any other
//     removal. So it keeps PVCs, their Secrets, and whatever is marked keep.
//  5. Package apply carries the steps out; its restore.go writes the snapshots.

// UndoSituation is everything that the undo of a failed run is decided from.
type UndoSituation struct {
	// Situation is about the objects that have no snapshot. Its inventory has those that the run may have created.
	// Its Objects are the ones among them that the deployed revision has too, since someone had deleted them by hand.
	Situation
	// Before are the snapshots. Views has the same objects as they are now.
	Before []object.Object
	// Touched are the objects that the run has written or deleted, or tried to.
	Touched map[object.ID]bool
	// HookObjects are the objects of the run's hooks.
	HookObjects map[object.ID]object.Object
	// HookPodsRan says that a hook's Job or Pod has run. It may have changed any object.
	HookPodsRan bool
}

// Undo returns the plan that takes a failed run back. The error is as that of [Make].
func Undo(s UndoSituation) (Plan, error) {
	var steps Plan
	for _, snapshot := range s.Before {
		steps = append(steps, s.planRestore(snapshot))
	}
	cleanup, err := s.planCleanup()
	return append(steps, cleanup...), err
}

// planRestore returns the step that puts one object back. As in any step, State is
// what was last wanted, which here is the snapshot, and Package is what to write.
func (s UndoSituation) planRestore(snapshot object.Object) *Step {
	step := &Step{Ref: snapshot.Ref(), Views: s.Views[snapshot.ID()], Restores: true, hooksMayHaveEdited: s.HookPodsRan}
	step.State = snapshot
	step.Action, step.Reason = s.decideRestore(step)
	if step.Writes() {
		step.Package = Restored(step, s.Drift)
	}
	if step.Action == Update && document.Equal(step.Package.Node, step.Running.Node) {
		step.Action = None
	}
	return step
}

// decideRestore gives a reason only if the object should be restored and cannot be. The undo then counts as incomplete.
func (s UndoSituation) decideRestore(step *Step) (Action, string) {
	snapshot, now := step.State, step.Running
	newOwner, ownerChanged := s.newOwner(snapshot, now)
	switch {
	case snapshot.Terminating():
		return None, "" // Someone was deleting it before the run.
	case !s.mayHaveChanged(snapshot, now):
		return None, ""
	case step.Unreadable != nil:
		return Keep, "it cannot be read: " + step.Unreadable.Error()
	case s.wouldRunAgain(snapshot, now):
		return None, ""
	case ownerChanged:
		return Disown, "it now belongs to " + newOwner.String()
	case !now.Exists():
		return Create, ""
	case now.Terminating() && step.HoldsData():
		return Keep, "it " + now.Deletion()
	case now.Terminating():
		return Replace, "" // A deletion cannot be called off, so wait for it and create the object again.
	}
	return Update, ""
}

// mayHaveChanged reports whether the run may be why an object differs from its snapshot.
// An object that is gone always counts, since it may have gone with an owner that the run deleted.
func (s UndoSituation) mayHaveChanged(snapshot, now object.Object) bool {
	if s.Touched[snapshot.ID()] || s.HookPodsRan {
		return true
	}
	return isGone(now)
}

// wouldRunAgain reports whether restoring a Job or a Pod would run its program a second time.
func (s UndoSituation) wouldRunAgain(snapshot, now object.Object) bool {
	// The snapshot is what an earlier run of the hook left, such as last week's migration.
	if snapshot.RunsToEnd() && s.HookObjects[snapshot.ID()].Exists() {
		return true
	}
	// A Job with ttlSecondsAfterFinished is meant to disappear.
	originalIsGone := isGone(now) || now.UID() != snapshot.UID()
	return snapshot.Expires() && originalIsGone
}

// newOwner reports whether another release has taken the object since the snapshot.
func (s UndoSituation) newOwner(snapshot, now object.Object) (owner object.Owner, changed bool) {
	owner, marked := now.Owner()
	if !marked || owner == s.Owner {
		return owner, false
	}
	ownerBefore, _ := snapshot.Owner()
	return owner, owner != ownerBefore
}

func isGone(o object.Object) bool { return !o.Exists() || o.Terminating() }

// CleansUp reports whether a step of an undo is for an object that the failed run created, and that no deployed revision has.
func (s *Step) CleansUp() bool { return !s.Restores && !s.Own() }

// planCleanup returns the steps for the objects that the run created.
func (s UndoSituation) planCleanup() (Plan, error) {
	cleanup := s.Situation
	cleanup.sameRevision = true
	// Whatever the failed run was allowed to do, its undo deletes no data and takes over nothing.
	cleanup.DeleteData = false
	cleanup.TakeOwnership = false
	cleanup.Handover = Handover{}
	// Plan as after any run that broke off: apply every object, since the run may have added fields to it,
	// and keep the Secrets of each PVC that stays, since no deployed revision says which belong together.
	cleanup.Rewrite = true

	steps, err := Make(cleanup)
	return steps.mapSteps(keepFailedHook), err
}

// keepFailedHook keeps a hook's Job or Pod that did not succeed, since its log may say why the run failed.
func keepFailedHook(step *Step) *Step {
	isHookProgram := step.Hook() && step.Running.RunsToEnd()
	if step.Action != Delete || !isHookProgram {
		return step
	}
	if succeeded(step.Running) {
		return step
	}
	return step.withAction(Keep, "it is a hook that did not succeed, and its log may say why")
}

// succeeded reports whether a Pod or a Job has finished well.
func succeeded(o object.Object) bool {
	return o.GetText("status", "phase") == "Succeeded" || o.GetText("status", "completionTime") != ""
}

// ReplaceableToRestore reports whether an undo may delete and recreate an object that the server will not update to its snapshot.
//
// It may if the failed run has replaced the object itself. It also may for a ConfigMap
// or a Secret, which the run can have made immutable, and whose snapshot is all that they hold.
func (s *Step) ReplaceableToRestore() bool {
	if !s.Replaceable() {
		return false
	}
	replacedByRun := s.Running.UID() != s.State.UID()
	plainData := object.ConfigMap.Is(s.Running) || object.Secret.Is(s.Running)
	return replacedByRun || plainData
}
