package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
)

// Rollback makes a new revision with the content of an earlier one. Revision 0
// means the last good one: the deployed one if a run has since broken off, and
// otherwise the one that was deployed before it. After an upgrade that came to
// nothing, the deployed one is the last good one, and there is nothing to do.
func (d *Deployer) Rollback(ctx context.Context, target inspect.Target, number int, options Options) (*Result, error) {
	return performDespiteLoss(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		h, err := r.openToChange(ctx, target, options)
		if err != nil {
			return nil, err
		}
		if len(h.Revisions) == 0 {
			return nil, &inspect.NotFoundError{Target: target}
		}
		if number == 0 && h.UpgradeCameToNothing() {
			return r.stay(ctx, h, options)
		}
		revision, err := rollbackTarget(h, number)
		if err != nil {
			return nil, err
		}
		if number != 0 && (revision.Status == release.Failed || revision.Status == release.Interrupted) {
			r.Warn("revision %d was never deployed: it is %s", number, revision.Status)
		}
		contentOnly := *revision
		contentOnly.Outcome = release.Blob{}
		record, err := r.Load(ctx, h.Release, contentOnly)
		if err != nil {
			return nil, err
		}

		record.Content.InheritSecrecy(&h.deployed.Content)
		c := &change{rollout: r.begin(release.Rollback, h, revision.Package, options).rollOut(record.Content)}
		c.options.Description = cmp.Or(options.Description, fmt.Sprintf("back to revision %d", revision.Number))
		r.Client.Expect(slices.Concat(c.content.CRDs, c.content.Objects))
		if err := c.decide(ctx, plan.Make); err != nil {
			return nil, err
		}
		return c.execute(ctx)
	})
}

func (r *run) stay(ctx context.Context, h *history, options Options) (*Result, error) {
	c := r.begin(release.Rollback, h, h.Deployed().Package, options)
	result, err := c.leave(ctx)
	if previous := h.Previous(); previous != nil {
		result.Previous, result.FurtherBack = previous.Number, c.rollbackLine(previous.Number)
	}
	return result, err
}

// rollbackLine is the command that goes back to a revision, and leaves alone what this job does.
func (c *job) rollbackLine(revision int) string {
	return c.target().Line("hull", append([]string{"rollback", c.history.Name, strconv.Itoa(revision)}, c.options.Drift.SparingFlags()...)...)
}

func rollbackTarget(h *history, number int) (*release.Revision, error) {
	switch {
	case number != 0 && h.Find(number) == nil:
		return nil, inspect.NoRevision(h.Release, number)
	case number != 0:
		return h.Find(number), nil
	case h.Unsettled() && h.Newest().Action == release.Rollback && h.Newest() != h.Deployed():
		return h.Newest(), nil // Run again, a rollback finishes what it began.
	case h.Unsettled() && h.isDeployed():
		return h.Deployed(), nil
	case h.Previous() == nil:
		return nil, fmt.Errorf("release %s has no earlier revision that was deployed", h.Name)
	}
	return h.Previous(), nil
}
