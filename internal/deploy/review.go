package deploy

import (
	"context"

	"hull.dev/hull/internal/engine/apply"
)

// review adds to a plan what a reviewer reads first: the risks, and what else the new version brings.
func review(ctx context.Context, r *Run, c Change, request Request, dryRuns apply.DryRunResults, planned *Planned) {
	p := &planned.Preview
	p.Report = objectRisks(ctx, r, c, dryRuns)
	planned.RefusedFor = refusedFor(c.Refusals, p.Report)
	reviewValues(ctx, r, c, request, p)
	p.ChartChanges = chartChanges(ctx, r, c, request.Source)
	p.Report = p.Finished(c.History.Owner, c.Options.Risks.Policy, r.Masker)
}
