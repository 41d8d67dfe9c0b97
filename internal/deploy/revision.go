package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// makeRevision carries out a proposed install, upgrade or rollback, and records how it went.
func makeRevision(ctx context.Context, r *Run, c Change) (*Result, error) {
	withProvenance := beginProvenance(ctx, r, c)
	c, err := Check(ctx, r, c)
	if err == nil {
		err = cmp.Or(checkApproved(r, c), apply.Join(c.Refusals))
	}
	if err != nil && c.Action == release.Upgrade {
		return nil, recordRefusal(ctx, r, c.History, c.Options, err)
	}
	if err != nil {
		return nil, err
	}
	warnOfOverwrites(r, c)
	if c.Options.isDryRun() {
		return revisionResult(r, c, c.Steps, c.Skipped)
	}

	beginBundle(c)
	c = withProvenance(c)
	if c.before, err = completeSnapshot(ctx, r, c); err != nil {
		return nil, err
	}
	c.Content.Inventory = inventoryDuring(c)
	if c.CreatesNamespace {
		if err := createNamespace(ctx, r, c); err != nil {
			return nil, err
		}
	}

	w, err := lock(ctx, r, c.History, c.Action)
	if err != nil {
		return nil, err
	}
	defer w.Abandon()
	unlocked := ctx
	// If the lock is lost or freed, this context ends and this client stops writing.
	ctx = w.While(ctx)
	r = r.withClient(w.Client())
	err = recordPending(ctx, r, w, c)
	if err != nil {
		return nil, abandonRevision(ctx, r, w, c, err)
	}

	// From here until recordDeployed, a crash leaves a pending revision that lists all that may exist.
	done := Execute(ctx, r, c)
	if done.Err != nil {
		return nil, handleFailure(ctx, r, w, c, done)
	}
	err = recordDeployed(ctx, r, w, c, done)
	if errors.Is(err, store.ErrLockLost) { // What became ready may be the other run's work.
		done.Err = err
		return nil, failedError(r, c, done, nil)
	}
	if err != nil {
		return nil, fmt.Errorf("revision %d of %s was applied, but not recorded as deployed; run this again: %w",
			c.History.NextNumber(), c.History.Name, err)
	}
	result, skipErr := revisionResult(r, c, done.Steps, done.Skipped)
	healthErr := checkOperators(unlocked, r, c, done, result)
	return result, errors.Join(skipErr, healthErr)
}

// abandonRevision frees the lock of a run that could not store its pending revision, and so has written no object.
func abandonRevision(ctx context.Context, r *Run, w *store.Writer, c Change, cause error) error {
	err := unlock(ctx, r, w, func(head *release.Release) {
		if c.Action == release.Upgrade {
			head.Refused = refusedUpgrade(r, cause)
		}
	})
	return errors.Join(cause, err)
}

// handleFailure records why the pending revision failed, undoes it unless there is a reason not to, and frees the lock.
// It returns a *FailedError, joined with any error from writing the record.
func handleFailure(ctx context.Context, r *Run, w *store.Writer, c Change, done *Journal) error {
	if done.lostLock() { // Neither the record nor the objects are this run's to write any more.
		return failedError(r, c, done, nil)
	}
	markFailed := func(head *release.Release) {
		head.Newest().Status = failedStatus(done)
		head.Newest().Reason = storedReason(r, done.Err)
		head.Newest().HooksEnded = done.HooksEnded
		head.Newest().Logs = LogsOf(done.Err)
	}
	if !shouldUndo(c, done) {
		err := unlock(ctx, r, w, markFailed)
		return errors.Join(failedError(r, c, done, nil), err)
	}

	// Store the cause first, so that it survives a crash in the middle of the undo.
	err := updateHead(ctx, w, markFailed)
	if err != nil { // Without a write to the record, the run cannot know that the lock is still its own. So it does not undo.
		return errors.Join(failedError(r, c, done, nil), err)
	}
	r.Note("The %s failed. Undoing it.", c.Action)
	undone := Undo(ctx, r, c, done)

	failure := failedError(r, c, done, undone)
	if failure.Outcome == LockLostInUndo {
		return failure
	}
	// A revision that is not marked as undone makes the next run apply every object, and prune what this one left.
	if !failure.Outcome.isClean() {
		err := unlock(ctx, r, w, noEdit)
		return errors.Join(failure, err)
	}
	markUndone, storeErr := storeUndo(ctx, r, w, c, undone)
	err = unlock(ctx, r, w, markUndone)
	return errors.Join(failure, storeErr, err)
}
