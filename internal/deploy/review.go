package deploy

import (
	"context"
	"slices"
	"sync"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
)

// reviewedPlan is planForApply with what a reviewer reads first: the risks, and what else the new version brings.
func reviewedPlan(ctx context.Context, r *Run, proposed Change, request Request) (c Change, planned *Planned, err error) {
	// The renders for the values take longest, and need no answer of the server's. So they start at once.
	ctx, cancel := context.WithCancel(ctx)
	var renders sync.WaitGroup
	defer renders.Wait()
	defer cancel()
	var ofValues risk.Report
	var defaults []plan.Default
	renders.Go(func() { ofValues, defaults = reviewValues(ctx, r, proposed, request) })

	c, dryRuns, err := checkPlan(ctx, r, proposed)
	if err != nil {
		return c, nil, err
	}
	planned = plannedOf(ctx, r, c, request.Source)
	found := objectRisks(ctx, r, c, dryRuns)
	planned.RefusedFor = refusedFor(c.Refusals, found)

	renders.Wait()
	found.Add(ofValues)
	planned.Report = found.Finished(c.History.Owner, c.Options.Risks.Policy, r.Masker)
	planned.Add(requiredRisks(ctx, r, c))
	planned.Defaults = defaults
	planned.ChartChanges = chartChanges(ctx, r, c, request.Source)
	return c, planned, context.Cause(ctx)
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
