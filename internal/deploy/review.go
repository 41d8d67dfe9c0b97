package deploy

import (
	"context"

	"hull.dev/hull/internal/engine/plan"
)

// review adds to a preview what a reviewer reads first: the risks, and what else the new version brings.
func review(ctx context.Context, r *Run, c Change, request Request, p *plan.Preview) {
	reviewValues(ctx, r, c, request, p)
	p.ChartChanges = chartChanges(ctx, r, c, request.Source)
	p.Report = p.Finished(c.History.Owner, c.Options.Risks.Policy, r.Masker)
}
