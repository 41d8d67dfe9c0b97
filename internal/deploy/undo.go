package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/release"
)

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
