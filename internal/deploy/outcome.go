package deploy

import (
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
)

// Outcome names the state in which a run that failed has left the cluster.
// It is not stored. The record's release.Outcome is another thing: a blob with the objects that a run has left.
type Outcome int

// The outcomes with no undo come first.
const (
	// LockLost means that another run may have taken over, so this one stopped at once.
	LockLost Outcome = iota + 1
	// NotUndone means that what the run applied is still there: it was interrupted, or told not to undo.
	NotUndone
	// NotUninstalled means that an uninstall has left objects, and so has kept the record.
	NotUninstalled

	// LockLostInUndo means that the undo stopped half-way, since another run may have taken over.
	LockLostInUndo
	// PartlyUndone means that the undo could not restore or delete some object.
	PartlyUndone
	// UndoneToUnfinished means that the undo worked, but that the run before this one had not finished either.
	UndoneToUnfinished
	// UndoneButHookFailed means that the deployed revision's objects are back, and one of its rollback hooks failed.
	UndoneButHookFailed
	// Undone means that the cluster is as it was, at the deployed revision.
	Undone
	// Removed means that a first install has been taken back.
	Removed
)

// OutcomeOf names how a change that failed has ended. Undone is the Journal of its undo, or nil if there was none.
func OutcomeOf(c Change, done, undone *Journal) Outcome {
	switch {
	case c.Action == release.Uninstall:
		return NotUninstalled
	case done.lostLock():
		return LockLost
	case undone == nil:
		return NotUndone
	case undone.lostLock():
		return LockLostInUndo
	case undone.Err != nil:
		return PartlyUndone
	case c.History.Unfinished():
		return UndoneToUnfinished
	case undone.HookErr != nil:
		return UndoneButHookFailed
	case c.History.isDeployed():
		return Undone
	}
	return Removed
}

// isClean reports whether the objects are as the deployed revision has them, so that the failed one may be marked as undone.
func (o Outcome) isClean() bool {
	return slices.Contains([]Outcome{UndoneButHookFailed, Undone, Removed}, o)
}

// shouldUndo is false after Ctrl-C, since the user wants hull to stop, and an undo may take as long as the change.
func shouldUndo(c Change, done *Journal) bool { return !done.Interrupted && !c.Options.NoAtomic }

// failedStatus is the status that the revision of a failed run gets.
func failedStatus(done *Journal) release.Status {
	if done.Interrupted {
		return release.Interrupted
	}
	return release.Failed
}

// keptObject is an object that a failed run has made, and that its undo has left on purpose.
type keptObject struct {
	ref    object.Ref
	reason string
}

func keptByUndo(c Change, done, undone *Journal) []keptObject {
	var kept []keptObject
	for _, step := range undone.Steps.Only(plan.Keep) {
		if !step.Restores {
			kept = append(kept, keptObject{step.Ref, step.Reason})
		}
	}
	for _, step := range done.Steps {
		if step.Shared && step.Writes() {
			kept = append(kept, keptObject{step.Ref, "what crds/ holds is never deleted or taken back"})
		}
	}
	if c.CreatesNamespace && undone.Steps.Find(c.namespaceRef().ID()) == nil {
		kept = append(kept, keptObject{c.namespaceRef(), "it holds the release's record"})
	}
	return kept
}
