package deploy

import (
	"context"
	"errors"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/apply"
	"hull.dev/hull/internal/engine/drift"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/engine/risk"
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// PlanRequest asks what an install or upgrade would do.
type PlanRequest struct {
	Request
	// Save asks for a SavedPlan too.
	Save bool
	// ForApply says that nobody reads the plan, since the run goes on to apply it. It then only warns of dead values.
	ForApply bool
}

// Planned is what an install or upgrade would do.
type Planned struct {
	plan.Preview
	// Refusal is nil if the server would accept every write.
	Refusal error
	// RefusedFor are the kinds of risk that explain the refusals. It is nil if one of those has another cause.
	RefusedFor []risk.Kind
	// Saved is set if it was asked for, and nothing is refused.
	Saved *SavedPlan
	// Brings is as in Result.
	Brings []object.Object
	// Missed is what the templates have looked up, and not found.
	Missed []object.Ref
	// TakesOver says that the run would take objects over, or that a run which did not finish may have begun to.
	TakesOver bool
	// Survey is set for a release of a stack.
	Survey *Survey
	// NothingToDo says that the run would neither write nor wait.
	NothingToDo bool
	// Outdated says of an uninstall that Argo CD or Flux has taken objects over, which stay.
	Outdated bool
}

// Plan works out an install or upgrade, has the server check it, and writes nothing.
func (d *Deployer) Plan(ctx context.Context, request PlanRequest) (*Planned, error) {
	if d.Secrets == inspect.StandInSecrets && request.Save {
		return nil, errStandIns
	}
	request.Install, request.Upgrade = true, true
	request.DryRun = ServerDryRun
	request.Search = false // The upgrade would not look in other namespaces either.
	if request.Saved != nil {
		return d.planSaved(ctx, request.Options)
	}
	request.reportsUnserved = !request.ForApply
	open := openHistory
	if request.Save && !d.ForStack { // A stack's plan leaves the adoption to its apply.
		open = openToChange
	}

	return performDespiteLoss(ctx, d, func(ctx context.Context, r *Run) (*Planned, error) {
		h, err := open(ctx, r, request.Target, request.Options)
		if err != nil {
			return nil, err
		}
		c, err := deployRequiredAndPropose(ctx, r, h, request.Request)
		if err != nil {
			return nil, err
		}
		if err := r.CheckFailOn(request.Drift.FailOn, c.allViews()); err != nil {
			return nil, err
		}
		makePlan := reviewedPlan
		if request.ForApply {
			makePlan = planForApply
		}
		c, planned, err := makePlan(ctx, r, c, request.Request)
		if err != nil {
			return nil, err
		}
		if r.IsForStack() {
			if planned.Survey, err = surveyOf(ctx, r, c); err != nil {
				return nil, err
			}
		}
		if request.Save && planned.Refusal == nil {
			planned.Saved, err = savePlan(ctx, r, c)
		}
		return planned, err
	})
}

// planForApply has the server check a change, and returns it with its plan.
func planForApply(ctx context.Context, r *Run, c Change, request Request) (Change, *Planned, error) {
	c, _, err := checkPlan(ctx, r, c)
	if err != nil {
		return c, nil, err
	}
	warnOfDeadValues(ctx, r, c, request)
	return c, plannedOf(ctx, r, c, request.Source), nil
}

// checkPlan is [Check] for a plan, which is made even for a caller who may only read, and for objects that cannot be sent.
func checkPlan(ctx context.Context, r *Run, c Change) (_ Change, dryRuns apply.DryRunResults, err error) {
	var unserved []*apply.Refusal
	var refused plan.Plan
	for _, step := range c.Steps.Where(func(s *plan.Step) bool { return s.Package.Exists() }) {
		if missing := notServed(ctx, r, step.Package); missing != nil {
			unserved, refused = append(unserved, &apply.Refusal{Step: step, Err: missing}), append(refused, step)
		}
	}
	c.Steps = c.Steps.Where(func(s *plan.Step) bool { return !slices.Contains(refused, s) })
	if !c.KeepsRevision {
		c, dryRuns, err = checkWithResults(ctx, r, c)
	}
	// The job that checks a pull request often may only read.
	if lacking, ok := errors.AsType[*apply.PermissionError](err); ok {
		r.Warn("the server has not checked this plan: %v", lacking)
	} else if err != nil {
		return c, dryRuns, err
	}
	c.Steps = append(c.Steps, refused...)
	c.Refusals = append(unserved, realRefusals(r, c.Refusals)...)
	return c, dryRuns, nil
}

func plannedOf(ctx context.Context, r *Run, c Change, src source.Source) *Planned {
	adopted := c.Steps.Where(func(s *plan.Step) bool { return s.Adopts })
	planned := &Planned{
		Preview:   previewOf(ctx, r, c, src),
		Refusal:   r.Masker.Error(apply.Join(c.Refusals)),
		Brings:    newObjectsAndCRDs(c.Steps),
		Missed:    r.Missed(),
		TakesOver: len(adopted) > 0 || c.History.Unfinished(),
	}
	if len(c.Required) > 0 {
		planned.Changed = true
	}
	planned.NothingToDo = !planned.Changed && hasNothingToDo(r, c)
	return planned
}

func previewOf(ctx context.Context, r *Run, c Change, src source.Source) plan.Preview {
	p := plan.Preview{
		Name: c.History.Name, Namespace: c.History.Namespace, ManagedBy: c.History.Tool, Action: c.Action,
		Revision: c.History.deployed.Revision.Number, Package: c.Package, Hooks: []plan.Hook{}, Uncompared: c.uncompared,
		From: c.History.deployed.Revision.Package,
	}
	steps, refused := showingReplacements(c)
	typeOf := func(o object.Object) *schema.Type {
		t, _ := r.Client.Type(ctx, o.APIVersion(), o.Kind()) // Without one, lists are compared by their content.
		return t
	}
	options := r.driftOptions(c)
	sources := valueSources(r, c, src)
	p.Describe(steps, options, refused, sources)
	p.DescribeHooks(&c.History.deployed.Content, &c.Content, typeOf, options, sources)
	if c.KeepsRevision {
		return p
	}

	p.Changed = true
	p.Revision = c.History.NextNumber()
	for _, phase := range []string{c.prePhase(), c.postPhase()} {
		for _, hook := range c.hooksOf(phase) {
			p.Hooks = append(p.Hooks, plan.Hook{Phase: phase, Name: hook.Name})
		}
	}
	return p
}

// allViews returns every object that --fail-on could match in a plan, hooks included.
func (c Change) allViews() []drift.Views {
	views := c.Steps.Where(func(s *plan.Step) bool { return s.Package.Exists() || s.Running.Exists() }).Views()
	for _, o := range slices.Concat(c.Content.HookObjects(), c.History.deployed.Content.HookObjects()) {
		views = append(views, drift.Views{Package: o})
	}
	return views
}

// valueSources returns what tells, for a changed field, which values file or flag it comes from.
// A --set flag is named without its value if that value goes into a masked field or into any Secret.
func valueSources(r *Run, c Change, src source.Source) plan.Sources {
	if src == nil { // A saved plan has none.
		return noSources
	}
	changedInputsOf := src.Tracer(&c.Content, c.History.deployed.Content.Given)
	feedsSecret := inputsOfSecrets(c.Content, src)
	return func(rendered *document.Node, masked bool) []plan.Value {
		var found []plan.Value
		for _, input := range changedInputsOf(rendered) {
			at := input.At.String()
			knownSecret := masked || feedsSecret[input.At]
			isSecret := knownSecret || r.Masker.Text(at) != at
			if isSecret && !r.Masker.ShowSecrets {
				at = values.WithoutValue(input.At).String()
			}
			value := plan.Value{Key: input.Key, At: at}
			if at != "" && !slices.Contains(found, value) {
				found = append(found, value)
			}
		}
		return found
	}
}

// inputsOfSecrets returns the flags and lines whose values end up in a Secret. It goes by position, since one flag can set several keys.
func inputsOfSecrets(content release.Content, src source.Source) map[document.Position]bool {
	inputsOf := src.Tracer(&content, nil)
	positions := map[document.Position]bool{}
	for _, o := range content.AllObjects() {
		if !object.Secret.Is(o) {
			continue
		}
		for _, input := range inputsOf(manifest.Normalize(o, nil).Get("data")) {
			positions[input.At] = true
		}
	}
	return positions
}

// noSources is for a preview whose fields are not traced to values.
func noSources(*document.Node, bool) []plan.Value { return nil }
