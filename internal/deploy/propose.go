package deploy

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/patch"
)

// Propose works out an install or an upgrade: it renders the package, reads the cluster, and plans. It writes nothing.
//
// If the package requires releases that are missing or have other values, the Change lists them and has no steps.
// They may bring the CRDs of this package's objects, so deploy them and propose again.
func Propose(ctx context.Context, r *Run, h *History, request Request) (Change, error) {
	if len(h.Revisions) == 0 && !request.Install {
		return Change{}, &inspect.NotFoundError{Target: request.Target}
	}
	if err := checkSource(h.deployed, request); err != nil {
		return Change{}, err
	}
	r.Client.Expect(request.Ahead)
	request.Source = patch.Over(request.Source)
	in, err := renderInput(ctx, r, h, request)
	if err != nil {
		return Change{}, err
	}

	if mayKeepRevision(h, request) {
		c, err := proposeDeployedRevision(ctx, r, h, request, in)
		if err != nil {
			return Change{}, err
		}
		if c.KeepsRevision || len(c.Required) > 0 {
			return c, nil
		}
	}
	return proposeNewRevision(ctx, r, h, request, in)
}

// mayKeepRevision is false where a new revision is needed whatever the package renders, as for another version of it.
func mayKeepRevision(h *History, request Request) bool {
	if !h.isClean() || request.NewRevision {
		return false
	}
	return request.OnlyNewRender || h.Deployed().Package.Satisfies(request.Source.Package())
}

// proposeDeployedRevision finds out whether the release can stay at its revision. It renders with
// that revision's number and random values, so that only real changes show.
func proposeDeployedRevision(ctx context.Context, r *Run, h *History, request Request, in source.Input) (Change, error) {
	recorded := h.deployed.Content
	rendered, err := r.RenderLike(ctx, request.Source, in, &recorded)
	if err != nil {
		return Change{}, err
	}
	c, err := changeOf(ctx, r, h, request, rendered)
	if err != nil {
		return Change{}, err
	}
	if len(c.Required) > 0 || !sameRender(c.Content, recorded.Without(recorded.Held)) {
		return c, nil
	}
	inputsChanged := !sameInputs(c.Content, recorded, request.Source.Grammar())

	if request.OnlyNewRender && sameObjects(c.Content.CRDs, recorded.CRDs) {
		c.KeepsRevision = true
		if inputsChanged { // The revision keeps its own inputs, and only learns the secrets among the new ones.
			c.Content.Secrecy.Texts = c.Content.SecretTexts()
			c.Content.Inputs = recorded.Inputs
		}
		if request.WasUp {
			return c, nil
		}
		return planSteps(ctx, r, c, plan.Repair)
	}

	if inputsChanged || !h.Deployed().Package.Satisfies(c.Package) {
		return c, nil
	}
	c, err = planSteps(ctx, r, c, plan.Repair)
	if err != nil {
		return Change{}, err
	}
	c.KeepsRevision = c.Steps.Idle() && holdsTheSame(c) // Undoing drift takes a new revision.
	return c, nil
}

func proposeNewRevision(ctx context.Context, r *Run, h *History, request Request, in source.Input) (Change, error) {
	rendered, err := renderNewRevision(ctx, r, h, request, in)
	if err != nil {
		return Change{}, err
	}
	c, err := changeOf(ctx, r, h, request, rendered)
	if err != nil || len(c.Required) > 0 {
		return c, err
	}
	c.takeBundle = bundleOf(request.Source, rendered.Used)
	confirmed := request.ToManifests || len(request.Handover.Leaving) > 0
	unconfirmedManifests := c.Package.Manifests && !confirmed
	if unconfirmedManifests && sharesNothing(h.deployed.Content.Objects, c.Content.Objects) {
		return Change{}, fmt.Errorf("release %s has none of these objects: %w", request.Name, ErrToManifests)
	}
	if c, err = planSteps(ctx, r, c, plan.Make); err != nil {
		return c, err
	}
	return c, checkGeneratedValues(ctx, r, c)
}

// changeOf turns a render into a Change that has no steps yet.
func changeOf(ctx context.Context, r *Run, h *History, request Request, rendered *source.Rendered) (Change, error) {
	r.WarnEach(rendered.Warnings)
	if err := rendered.CheckCiphertext(); err != nil {
		return Change{}, err
	}
	c := installOrUpgrade(h, request.Source.Package(), rendered.Content, request.Options)
	c.uncompared = rendered.Uncompared
	c.checkout = request.Checkout

	// An install over a deployed release changes nothing, so it must not change the required ones either.
	mayWrite := request.Upgrade || !h.isDeployed()
	if mayWrite && !request.SkipRequires {
		required, uncompared, err := pendingRequired(ctx, r, request, rendered)
		if err != nil {
			return Change{}, err
		}
		c.Required = required
		c.uncompared.Fields = append(c.uncompared.Fields, uncompared...)
	}
	if len(c.Required) > 0 {
		return c, nil
	}
	err := placeContent(ctx, r, &c.Content, h.Namespace, request.reportsUnserved)
	return c, err
}

// planner is plan.Make for a new revision, or plan.Repair within the deployed one.
type planner func(plan.Situation) (plan.Plan, error)

// planSteps returns the change with the steps that lead from what is running to its content.
func planSteps(ctx context.Context, r *Run, c Change, makePlan planner) (Change, error) {
	situation, oldHooks, err := readRelease(ctx, r, c)
	if err != nil {
		return Change{}, err
	}
	views := slices.Collect(maps.Values(situation.Views))
	if !c.Options.TakeOwnership {
		if err := inspect.CheckCurrent(c.History.Owner, views); err != nil {
			return Change{}, err
		}
	}
	r.WarnEach(situation.Drift.PrefixWarnings(views))

	c.oldHooks = oldHooks
	for _, entry := range oldHooks {
		if running := situation.Views[entry.ID()].Running; running.Exists() {
			c.before.unrelated = append(c.before.unrelated, running)
		}
	}

	for _, arrival := range c.Options.Handover.Arriving {
		r.LearnRelease(ctx, arrival.From.Release.Owner)
	}
	c.Steps, err = makePlan(situation)
	adopted := c.Steps.Where(func(s *plan.Step) bool { return s.Adopts })
	r.LearnOwners(ctx, adopted.Running()...)
	for _, step := range c.Steps.Only(plan.None) {
		if step.Reason != "" {
			r.Warn("%s from crds/ is left as it is: %s", step.Ref, step.Reason)
		}
	}
	return c, err
}
