package deploy

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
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
func (c *change) fail(ctx context.Context, w *store.Writer, cause error) error {
	failure := &FailedError{Action: c.action, Name: c.history.Name, Err: cause}
	if errors.Is(cause, store.ErrLockLost) {
		failure.Aftermath = "Another run may have taken over, so this one has stopped and undone nothing."
		return failure
	}
	status := release.Failed
	if ctx.Err() != nil {
		status = release.Interrupted
	}
	record := func(head *release.Release) { head.Newest().Status, head.Newest().Reason = status, c.reason(cause) }

	failure.Aftermath = fmt.Sprintf("Revision %d is %s, and what it applied is still in the cluster. Run this again to finish it",
		c.history.NextNumber(), status)
	if c.history.isDeployed() {
		failure.Aftermath += ", or go back with: " + c.rollbackLine(c.history.Deployed().Number)
	} else {
		failure.Aftermath += ", or remove it with: " + c.target().Line("hull", "uninstall", c.history.Name)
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
	c.Note("The %s failed. Undoing it.", c.action)
	back, err := c.undo(ctx, w.Client())
	record = unchanged
	hooksErr := errors.Join(back.hookFailures...)
	switch {
	case errors.Is(err, store.ErrLockLost) || errors.Is(context.Cause(ctx), store.ErrLockLost):
		failure.Aftermath = "Another run may have taken over, so this one has stopped in the middle of undoing."
		return failure
	case err != nil:
		advice := strings.Replace(failure.Aftermath, "what it applied", "some of what it applied", 1)
		failure.Aftermath = fmt.Sprintf("It could not be undone in full: %v\n%s", err, advice)
	case c.history.Unsettled():
		failure.Aftermath = fmt.Sprintf("It was undone, so the cluster is as revision %d left it, which did not finish either.",
			c.history.Newest().Number)
	case hooksErr != nil:
		failure.Aftermath = fmt.Sprintf("The objects of revision %d are back.", c.history.Deployed().Number)
	case c.history.isDeployed():
		failure.Aftermath = fmt.Sprintf("Rolled back to revision %d.", c.history.Deployed().Number)
	default:
		failure.Aftermath = "What it created was removed."
	}
	if hooksErr != nil {
		failure.Aftermath += fmt.Sprintf("\nIn the undo, %v", hooksErr)
	}
	failure.Aftermath += c.listKept(back.steps)
	if err == nil && !c.history.Unsettled() {
		record, err = c.recordUndo(ctx, w, back)
		return errors.Join(failure, err, c.unlock(ctx, w, record))
	}
	return errors.Join(failure, c.unlock(ctx, w, record))
}

// listKept has a line for each object that the run made, and that its undo has left.
func (c *change) listKept(undoing plan.Plan) string {
	var lines strings.Builder
	kept := func(ref object.Ref, reason string) { fmt.Fprintf(&lines, "\nKept %s: %s.", ref, reason) }
	for _, step := range undoing.Only(plan.Keep) {
		if !step.Restores {
			kept(step.Ref, step.Reason)
		}
	}
	for _, step := range c.steps.Where(func(s *plan.Step) bool { return s.Shared && s.Writes() }) {
		kept(step.Ref, "what crds/ holds is never deleted or taken back")
	}
	if c.newNamespace && undoing.Find(c.namespaceRef().ID()) == nil {
		kept(c.namespaceRef(), "it holds the release's record")
	}
	return lines.String()
}

func (r *run) attempt(cause error) *release.Attempt {
	return &release.Attempt{By: r.deployer.Actor, Time: time.Now().UTC().Truncate(time.Second), Reason: r.reason(cause)}
}

// reason is short, since every revision's shares the head's one Secret.
func (r *run) reason(cause error) string {
	const longest = 1000
	text := r.Masker.Text(cause.Error())
	if len(text) > longest {
		text = strings.ToValidUTF8(text[:longest], "") + "…"
	}
	return text
}
