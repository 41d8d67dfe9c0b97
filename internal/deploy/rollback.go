package deploy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/release"
)

// Rollback makes a new revision with the content of an earlier one. Revision 0
// means the last good one: the deployed one if a run has since broken off, and
// otherwise the one that was deployed before it.
func (d *Deployer) Rollback(ctx context.Context, target Target, number int, options Options) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		h, err := r.openToChange(ctx, target, options)
		if err != nil {
			return nil, err
		}
		if len(h.Revisions) == 0 {
			return nil, &NotFoundError{target}
		}
		revision, err := rollbackTarget(h, number)
		if err != nil {
			return nil, err
		}
		if number != 0 && (revision.Status == release.Failed || revision.Status == release.Interrupted) {
			r.warn("revision %d was never deployed: it is %s", number, revision.Status)
		}
		record, err := r.load(ctx, h.Release, *revision)
		if err != nil {
			return nil, err
		}

		c := &change{run: r, history: h, options: options, action: release.Rollback, pkg: revision.Package, content: record.Content}
		c.options.Description = cmp.Or(options.Description, fmt.Sprintf("back to revision %d", revision.Number))
		r.client.Expect(slices.Concat(c.content.CRDs, c.content.Objects))
		if err := c.decide(ctx); err != nil {
			return nil, err
		}
		// Other releases may rely on the newer form of a shared CRD.
		for _, step := range c.steps.Only(plan.Update) {
			if step.Shared {
				step.Action = plan.None
			}
		}
		return c.execute(ctx)
	})
}

func rollbackTarget(h *history, number int) (*release.Revision, error) {
	switch {
	case number != 0 && h.Find(number) == nil:
		return nil, noRevision(h.Release, number)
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
