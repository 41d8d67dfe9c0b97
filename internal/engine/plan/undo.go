package plan

import (
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// UndoSituation is all that the undoing of a failed run follows from.
type UndoSituation struct {
	// Situation has as its holdings the objects that the run may have created.
	// It wants those of them that the deployed revision has.
	Situation
	// Before are the objects that existed before the run's first hook, as they were. Views has them as they are.
	Before []object.Object
	// Touched are the objects that the run has written or deleted, or tried to.
	Touched map[object.ID]bool
	// HookObjects are those of the run's hooks.
	HookObjects map[object.ID]object.Object
	// ProgramsRan says that a hook's Job or Pod has run, which may have changed any object.
	ProgramsRan bool
}

// Undo decides. The error is as that of Make.
func Undo(s UndoSituation) (Plan, error) {
	var steps Plan
	for _, before := range s.Before {
		step := &Step{Ref: before.Ref(), Views: s.Views[before.ID()], Restores: true}
		step.State = before
		step.afterPrograms = s.ProgramsRan
		if step.Action, step.Reason = s.decideRestore(step); step.Writes() {
			step.Package = Restored(step, s.Drift)
		}
		if step.Action == Update && document.Equal(step.Package.Node, step.Running.Node) {
			step.Action = None
		}
		steps = append(steps, step)
	}

	// Every claim that the run made parts with its Secrets now.
	s.Rewrite, s.sameRevision, s.DeleteData, s.TakeOwnership = true, true, false, false
	created, err := Make(s.Situation)
	return append(steps, created.with(func(step *Step) *Step {
		if step.Action == Delete && step.Hook() && step.Running.RunsToEnd() && !succeeded(step.Running) {
			return step.as(Keep, "it is a hook that did not succeed, and has its log")
		}
		return step
	})...), err
}

func succeeded(o object.Object) bool {
	return o.GetText("status", "phase") == "Succeeded" || o.GetText("status", "completionTime") != ""
}

func (s UndoSituation) decideRestore(step *Step) (Action, string) {
	before, now := step.State, step.Running
	owner, marked := now.Owner()
	ownerBefore, _ := before.Owner()
	gone := !now.Exists() || now.Terminating()
	switch {
	case !s.Touched[before.ID()] && !s.ProgramsRan && !gone, before.Terminating():
		return None, ""
	case step.Unreadable != nil:
		return Keep, "it cannot be read: " + step.Unreadable.Error()
	case before.RunsToEnd() && s.HookObjects[before.ID()].Exists(), before.Expires() && (gone || now.UID() != before.UID()):
		return None, "" // To create it would be to run it again.
	case marked && owner != s.Owner && owner != ownerBefore:
		return Disown, "it now belongs to " + owner.String()
	case !now.Exists():
		return Create, ""
	case now.Terminating() && step.HoldsData():
		return Keep, "it " + now.Deletion()
	case now.Terminating():
		return Replace, ""
	}
	return Update, ""
}
