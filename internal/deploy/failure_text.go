package deploy

import (
	"fmt"

	"hull.dev/hull/internal/kube/offer"
	"hull.dev/hull/internal/release"
)

// FailedError is a run that had begun to write when it failed or was interrupted.
type FailedError struct {
	Action  release.Action
	Name    string
	Err     error
	Outcome Outcome
	// description words the Outcome. That is done here, since the terminal and a HullRelease's status show the same text.
	description string
}

func (e *FailedError) Error() string {
	return fmt.Sprintf("%s of %s did not finish: %v\n%s", e.Action, e.Name, e.Err, e.description)
}

func (e *FailedError) Unwrap() error { return e.Err }

// failedError returns the error of a change that failed. Undone is the Journal of its undo, or nil if there was none.
func failedError(r *Run, c Change, done, undone *Journal) *FailedError {
	cause := done.Err
	if undone != nil {
		cause = withLogs(cause, LogsOf(undone.HookErr))
	}
	return &FailedError{
		Action: c.Action, Name: c.History.Name, Err: cause, Outcome: OutcomeOf(c, done, undone),
		description: describeFailure(c, done, undone, r.target(c)),
	}
}

// describeFailure says what state the cluster is in, and what the user can do next.
func describeFailure(c Change, done, undone *Journal, target offer.Target) string {
	var text string
	switch OutcomeOf(c, done, undone) {
	case LockLost:
		return "Another run may have taken over, so this one has stopped and undone nothing."
	case NotUndone:
		return describeUnfinished(c, done, "what it applied", target)
	case NotUninstalled:
		return "The release is still on record. Run this again to finish."
	case LockLostInUndo:
		return "Another run may have taken over, so this one has stopped in the middle of undoing."
	case PartlyUndone:
		text = fmt.Sprintf("It could not be undone in full: %v\n", undone.Err) +
			describeUnfinished(c, done, "some of what it applied", target)
	case UndoneToUnfinished:
		text = fmt.Sprintf("It was undone, so the cluster is as revision %d left it, which did not finish either.",
			c.History.Newest().Number)
	case UndoneButHookFailed:
		text = fmt.Sprintf("The objects of revision %d are back.", c.History.Deployed().Number)
	case Undone:
		text = fmt.Sprintf("Rolled back to revision %d.", c.History.Deployed().Number)
	case Removed:
		text = "What it created was removed."
	}

	if undone.HookErr != nil {
		text += fmt.Sprintf("\nIn the undo, %v", undone.HookErr)
	}
	for _, kept := range keptByUndo(c, done, undone) {
		text += fmt.Sprintf("\nKept %s: %s.", kept.ref, kept.reason)
	}
	return text
}

// describeUnfinished offers the two ways out of a revision that is still in the cluster: forward and back.
func describeUnfinished(c Change, done *Journal, whatIsLeft string, target offer.Target) string {
	text := fmt.Sprintf("Revision %d is %s, and %s is still in the cluster. Run this again to finish it",
		c.History.NextNumber(), failedStatus(done), whatIsLeft)
	if c.History.isDeployed() {
		return text + ", or go back with: " + rollbackLine(c, c.History.Deployed().Number, target)
	}
	return text + ", or remove it with: " + target.Line("hull", "uninstall", c.History.Name)
}
