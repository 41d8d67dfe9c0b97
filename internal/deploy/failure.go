package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/release"
)

// FailedError is a run that had begun to write when it failed or was interrupted.
type FailedError struct {
	Action release.Action
	Name   string
	Err    error
	// Aftermath says what state the cluster is in.
	Aftermath string
}

func (e *FailedError) Error() string {
	return fmt.Sprintf("%s of %s did not finish: %v\n%s", e.Action, e.Name, e.Err, e.Aftermath)
}

func (e *FailedError) Unwrap() error { return e.Err }

// fail records why the pending revision ended, and puts back what it wrote.
func (c *change) fail(ctx context.Context, w *release.Writer, written map[object.ID]apply.Written, cause error) error {
	failure := &FailedError{Action: c.action, Name: c.history.Name, Err: cause}
	if errors.Is(cause, release.ErrLockLost) {
		failure.Aftermath = "Another run may have taken over, so this one has stopped and undone nothing."
		return failure
	}
	status := release.Failed
	if ctx.Err() != nil {
		status = release.Interrupted
	}
	record := func(head *release.Release) { head.Newest().Status, head.Newest().Reason = status, c.reason(cause) }

	failure.Aftermath = fmt.Sprintf("Revision %d is %s, and what it applied is still in the cluster. Run this again to finish it", c.history.NextNumber(), status)
	if c.history.isDeployed() {
		failure.Aftermath += fmt.Sprintf(", or go back with: hull rollback %s %d -n %s", c.history.Name, c.history.Deployed().Number, c.history.Namespace)
	} else {
		failure.Aftermath += fmt.Sprintf(", or remove it with: hull uninstall %s -n %s", c.history.Name, c.history.Namespace)
	}
	if status == release.Interrupted || c.options.NoAtomic {
		return errors.Join(failure, c.unlock(ctx, w, record))
	}

	// The cause is stored first, so that it survives a crash in the middle of undoing.
	recording, cancel := afterward(ctx)
	defer cancel()
	if err := w.Update(recording, record); err != nil {
		return errors.Join(failure, err)
	}
	c.note("The %s failed. Undoing it.", c.action)
	undone, kept, err := c.undo(ctx, w, written)
	if err != nil {
		failure.Aftermath = fmt.Sprintf("It could not be undone in full: %v\n%s", err, strings.Replace(failure.Aftermath, "what it applied", "some of what it applied", 1))
		return errors.Join(failure, c.unlock(ctx, w, unchanged))
	}
	failure.Aftermath = "What it created was removed."
	if c.history.isDeployed() {
		failure.Aftermath = fmt.Sprintf("Rolled back to revision %d.", c.history.Deployed().Number)
	}
	for _, step := range c.steps.Only(plan.Create) {
		if step.Shared {
			kept = append(kept, &plan.Step{Ref: step.Ref, Reason: "what crds/ holds is never deleted"})
		}
	}
	if c.newNamespace && len(c.ownNamespace()) == 0 {
		kept = append(kept, &plan.Step{Ref: c.namespaceRef(), Reason: "it holds the release's record"})
	}
	for _, step := range kept {
		failure.Aftermath += fmt.Sprintf("\nKept %s: %s.", step.Ref, step.Reason)
	}
	return errors.Join(failure, c.unlock(ctx, w, undone))
}

// reason is short, since every revision's shares the head's one Secret.
func (c *change) reason(cause error) string {
	const longest = 1000
	text := c.redactor.String(cause.Error())
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}
