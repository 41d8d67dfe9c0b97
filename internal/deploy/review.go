package deploy

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/risk"
)

// review adds to a plan what a reviewer reads first: the risks, and what else the new version brings.
func review(ctx context.Context, r *Run, c Change, request Request, dryRuns apply.DryRunResults, planned *Planned) {
	p := &planned.Preview
	p.Report = objectRisks(ctx, r, c, dryRuns)
	planned.RefusedFor = refusedFor(c.Refusals, p.Report)
	reviewValues(ctx, r, c, request, p)
	p.ChartChanges = chartChanges(ctx, r, c, request.Source)
	p.Report = p.Finished(c.History.Owner, c.Options.Risks.Policy, r.Masker)
	p.Add(requiredRisks(ctx, r, c))
}

// requiredRisks plans the releases that would be deployed first, since a change to those is a part of this one.
func requiredRisks(ctx context.Context, r *Run, c Change) (all risk.Report) {
	var ahead []object.Object
	for _, request := range c.Required {
		request.Ahead = slices.Concat(request.Ahead, ahead)
		where := "In the required release " + request.Name + ": "
		planned, err := r.deployer.silent().Plan(ctx, PlanRequest{Request: request})
		if err != nil {
			all.Add(risk.NoneChecked(where+r.Masker.Text(err.Error()), risk.Kinds...))
			continue
		}
		ahead = append(ahead, planned.Brings...)
		all.Add(planned.Prefixed(where))
	}
	return all
}
