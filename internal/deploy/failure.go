package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/kube"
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

// undo brings back the deployed revision, or nothing if there is none. It makes
// no revision and runs no hook. It returns the edit that records this, and the
// objects that it would not delete.
func (c *change) undo(ctx context.Context, w *release.Writer, touched map[object.ID]apply.Written) (func(*release.Release), plan.Plan, error) {
	deployed := c.history.deployed
	c.client.Expect(deployed.Content.Objects)
	// The failed manifest is the one whose fields must go.
	applied := &release.Record{Content: release.Content{Objects: slices.Concat(deployed.Content.Objects, c.content.Objects)}}
	holdings := slices.DeleteFunc(slices.Clone(c.content.Holdings), func(held release.Holding) bool { return held.Hook })
	situation, _, err := c.situation(ctx, release.Content{Objects: deployed.Content.Objects}, applied, holdings)
	if err != nil {
		return nil, nil, err
	}
	situation.Rewrite, situation.DeleteData, situation.TakeOwnership = true, false, false
	steps, refused := plan.Make(situation)

	hooked := object.Index(c.content.HookObjects())
	restoring := steps.Where(func(s *plan.Step) bool {
		_, changed := touched[s.Ref.ID()]
		return s.Writes() && (changed || hooked[s.Ref.ID()].Exists() || c.history.Unsettled() || s.Action == plan.Create)
	})
	written, err := c.restore(ctx, w.Client(), restoring)
	if kube.Fatal(err) {
		return nil, nil, err
	}
	// What cannot be restored is no reason to leave the rest.
	refused = errors.Join(refused, err, c.giveBack(ctx, w.Client(), steps, touched))
	restoring = restoring.Where(func(s *plan.Step) bool { return written[s.Ref.ID()].Answer.Exists() })
	if err := c.await(ctx, restoring, written); ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	} else if err != nil {
		c.warn("revision %d is back, but %v", deployed.Revision.Number, err)
	}
	if err := errors.Join(refused, c.applier(w.Client()).Delete(ctx, steps, c.options.Wait)); err != nil {
		return nil, nil, err
	}

	outcome, err := w.Put(ctx, release.Outcome{Holdings: c.withHooks(steps.HoldingsAfter())})
	if err != nil {
		return nil, nil, err
	}
	renew, err := c.renewAccepted(ctx, w, written)
	return func(head *release.Release) {
		renew(head)
		head.Newest().Undone, head.Newest().Outcome = true, outcome
	}, steps.Only(plan.Keep), err
}

// giveBack makes each object that the run took over what it was before, its owner and managers included.
func (c *change) giveBack(ctx context.Context, client *kube.Client, now plan.Plan, touched map[object.ID]apply.Written) error {
	versions := map[object.ID]string{}
	for _, step := range now.Only(plan.Disown) {
		if owner, _ := step.Running.Owner(); owner == c.history.Owner {
			versions[step.Ref.ID()] = step.Running.ResourceVersion()
		}
	}
	var failures []error
	for _, step := range c.steps {
		if _, changed := touched[step.Ref.ID()]; changed && step.Adopts && step.Action == plan.Update && versions[step.Ref.ID()] != "" {
			before := step.Running.SetText(versions[step.Ref.ID()], "metadata", "resourceVersion")
			if _, err := client.Update(ctx, before, kube.WriteOptions{Manager: object.Hull}); err != nil {
				failures = append(failures, fmt.Errorf("give %s back: %w", step.Ref, err))
			}
		}
	}
	return errors.Join(failures...)
}

// restore writes every step that the server will take, and returns the refusals of the others.
func (c *change) restore(ctx context.Context, client *kube.Client, steps plan.Plan) (map[object.ID]apply.Written, error) {
	if c.options.DryRun == ClientDryRun {
		return nil, nil
	}
	applier := c.applier(client)
	refusals, err := applier.Check(ctx, steps, nil, c.options.ForceReplace)
	if err != nil {
		return nil, err
	}
	for _, refusal := range refusals {
		refusal.Step.Action = plan.None
	}
	if c.options.DryRun != "" {
		return nil, apply.Join(refusals)
	}
	written, err := applier.Write(ctx, steps)
	return written, cmp.Or(err, apply.Join(refusals))
}

// renewAccepted stores the server's new answers for the deployed revision, and returns the edit that adopts them.
func (c *change) renewAccepted(ctx context.Context, w *release.Writer, written map[object.ID]apply.Written) (func(*release.Release), error) {
	if len(written) == 0 {
		return unchanged, nil
	}
	ctx, cancel := afterward(ctx)
	defer cancel()
	deployed := c.history.deployed
	outcome, err := w.Put(ctx, release.Outcome{Accepted: renewed(deployed.Content.Objects, deployed.Outcome.Accepted, written), Holdings: deployed.Holdings()})
	if err != nil {
		return unchanged, err
	}
	return func(head *release.Release) { head.Deployed().Outcome = outcome }, nil
}
