package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/ready"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/store"
)

// This file ends the runs that find nothing to write.

// NotReadyError means that a run had nothing to write, and that the release is not ready.
type NotReadyError struct {
	Name     string
	Revision int
	Err      error
}

func (e *NotReadyError) Error() string {
	return fmt.Sprintf("nothing changed, and revision %d of %s is not ready: %v", e.Revision, e.Name, e.Err)
}

func (e *NotReadyError) Unwrap() error { return e.Err }

// keepRevision ends an upgrade that needs no new revision. It still waits for readiness,
// so that running a pipeline again does not turn it green while the release is broken.
func keepRevision(ctx context.Context, r *Run, c Change) (*Result, error) {
	result := unchangedResult(r, c, c.Steps)
	if c.Options.isDryRun() {
		return result, nil
	}
	if recordIsStale(r, c) {
		if err := refreshRecord(ctx, r, c); err != nil {
			return nil, err
		}
	}
	j := newJournal(c)
	if err := awaitReady(ctx, r, c, j, c.Steps.Where((*plan.Step).Own)); err != nil {
		return nil, &NotReadyError{c.History.Name, result.Revision, err}
	}
	err := checkOperators(ctx, r, c, j, result)
	return result, err
}

// hasNothingToDo reports whether an upgrade that keeps its revision would neither write nor wait.
func hasNothingToDo(r *Run, c Change) bool {
	if c.History.Tool.Foreign || recordIsStale(r, c) {
		return false
	}
	return allReady(c.Steps, r.deployer.Health)
}

func allReady(steps plan.Plan, rules ready.Rules) bool {
	for _, running := range steps.Where((*plan.Step).Own).Running() {
		if rules.Judge(running, ready.JobsFinished).State != ready.Ready {
			return false
		}
		// Only for a custom resource can a wait ask for more than that verdict.
		if ready.IsCustom(running) && rules.Required(running, ready.JobsFinished).State != ready.Ready {
			return false
		}
	}
	return true
}

// recordIsStale reports whether the record needs a write, though the release stays at its revision.
func recordIsStale(r *Run, c Change) bool {
	return headIsStale(c.History.Release, c.Options) || knowsMoreSecrets(c, r.IsForStack())
}

// headIsStale reports whether the head has a dead run's lock, a refused upgrade, or other labels or needs than the options give.
func headIsStale(head *release.Release, options Options) bool {
	if head.Lock != nil || head.Refused != nil {
		return true
	}
	next := *head
	setLabelsAndOrder(&next, options)
	sameOrder := next.Order.File == head.Order.File && slices.Equal(next.Order.Needs, head.Order.Needs)
	return !sameOrder || !maps.Equal(next.Labels, head.Labels)
}

func refreshRecord(ctx context.Context, r *Run, c Change) error {
	return withLock(ctx, r, c, func(ctx context.Context, w *store.Writer) error {
		content, err := storeSecrecy(ctx, r, w, c)
		if err != nil {
			return err
		}
		return w.Update(ctx, func(head *release.Release) {
			head.Refused = nil
			setLabelsAndOrder(head, c.Options)
			head.Deployed().Content = content
		})
	})
}

// doNothing ends any other workflow that has nothing to do. It writes only to clear the lock of a run that died.
func doNothing(ctx context.Context, r *Run, c Change) (*Result, error) {
	result := unchangedResult(r, c, nil)
	if c.History.Lock == nil || c.Options.isDryRun() {
		return result, nil
	}
	err := withLock(ctx, r, c, func(context.Context, *store.Writer) error { return nil })
	return result, err
}
