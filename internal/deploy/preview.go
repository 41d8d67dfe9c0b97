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
	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// PlanRequest asks what an install or upgrade would do.
type PlanRequest struct {
	Request
	// Save asks for a SavedPlan too.
	Save bool
}

// Planned is what an install or upgrade would do.
type Planned struct {
	plan.Preview
	// Refusal is nil if the server would take every write.
	Refusal error
	// Saved is set if it was asked for, and nothing is refused.
	Saved *SavedPlan
	// Brings is as in Result.
	Brings []object.Object
	// Takes are the objects that the run would take over.
	Takes []object.Ref
	// Settled says that the run would neither write nor wait.
	Settled bool
	// Outdated says of an uninstall that Argo CD or Flux has taken objects over, which stay.
	Outdated bool
}

// Plan works out an install or upgrade, has the server check it, and writes nothing.
func (d *Deployer) Plan(ctx context.Context, request PlanRequest) (*Planned, error) {
	request.Install, request.Upgrade = true, true
	request.DryRun = ServerDryRun
	if d.Secrets == inspect.StandInSecrets && request.Save {
		return nil, errStandIns
	}
	request.Search = false // The upgrade would not look in other namespaces either.
	return performDespiteLoss(ctx, d, func(ctx context.Context, r *run) (*Planned, error) {
		open := r.open
		if request.Save {
			open = r.openToChange
		}
		h, err := open(ctx, request.Target, request.Options)
		if err != nil {
			return nil, err
		}
		c, needed, err := r.propose(ctx, h, request.Request)
		if err != nil {
			return nil, err
		}
		if err := r.CheckGate(request.Drift.FailOn, c.gated()); err != nil {
			return nil, err
		}
		var refusals []*apply.Refusal
		if needed {
			refusals, err = c.preflight(ctx)
		}
		// A pull request's check often has only the right to read.
		if lacking, ok := errors.AsType[*apply.PermissionError](err); ok {
			r.Warn("the server has not checked this plan: %v", lacking)
		} else if err != nil {
			return nil, err
		}

		refusals = c.withoutStandIns(refusals)
		planned := &Planned{Preview: c.preview(ctx, request.Source, refusals), Refusal: r.Masker.Error(apply.Join(refusals))}
		if needed {
			c.announceRevision(&planned.Preview)
		}
		planned.Brings = c.brings()
		planned.Takes = object.Refs(c.steps.Where(func(s *plan.Step) bool { return s.Adopts }).Running())
		planned.Changed = planned.Changed || len(c.pendingRequired) > 0
		planned.Settled = !planned.Changed && c.settled()
		if request.Save && planned.Refusal == nil {
			planned.Saved, err = c.save(ctx, planned.Preview)
		}
		return planned, err
	})
}

func (c *change) preview(ctx context.Context, src source.Source, refusals []*apply.Refusal) plan.Preview {
	p := plan.Preview{
		Name: c.history.Name, Namespace: c.history.Namespace, ManagedBy: c.history.Tool, Action: c.action,
		Revision: c.history.deployed.Revision.Number, Package: c.pkg, Hooks: []plan.Hook{}, Uncompared: c.uncompared,
	}
	refused := map[*plan.Step]string{}
	for _, refusal := range refusals {
		refused[refusal.Step] = refusal.Cause()
	}
	options := c.driftOptions()
	sources := c.sources(src)
	p.Describe(c.steps, options, refused, sources)
	p.DescribeHooks(&c.history.deployed.Content, &c.content, func(o object.Object) *schema.Type {
		t, _ := c.Client.Type(ctx, o.APIVersion(), o.Kind()) // Without one, lists are compared by their content.
		return t
	}, options, sources)
	return p
}

// announceRevision adds the number of the new revision to a preview, and the hooks that would run.
func (c *change) announceRevision(p *plan.Preview) {
	p.Changed = true
	p.Revision = c.history.NextNumber()
	for _, phase := range c.phases() {
		for _, hook := range c.hooksOf(phase) {
			p.Hooks = append(p.Hooks, plan.Hook{Phase: phase, Name: hook.Name})
		}
	}
}

// gated returns all that a plan's gate is held against.
func (c *change) gated() []drift.Views {
	views := c.steps.Where(func(s *plan.Step) bool { return s.Package.Exists() || s.Running.Exists() }).Views()
	for _, o := range slices.Concat(c.content.HookObjects(), c.history.deployed.Content.HookObjects()) {
		views = append(views, drift.Views{Package: o})
	}
	return views
}

// sources names a flag without its value if that value goes into a masked field or any Secret, wherever else it goes.
func (c *change) sources(src source.Source) plan.Sources {
	inputsOf := src.Tracer(&c.content, c.history.deployed.Content.Given)
	allInputsOf := src.Tracer(&c.content, nil)
	secret := map[document.Position]bool{} // By flag, since one can set several keys.
	for _, o := range c.content.AllObjects() {
		if object.Secret.Is(o) {
			data := manifest.Normalize(o, nil).Get("data")
			for _, input := range allInputsOf(data) {
				secret[input.At] = true
			}
		}
	}
	return func(rendered *document.Node, masked bool) []plan.Value {
		var found []plan.Value
		for _, input := range inputsOf(rendered) {
			at := input.At.String()
			isSecret := masked || secret[input.At] || c.Masker.Text(at) != at
			if isSecret && !c.Masker.Lifted {
				at = values.WithoutValue(input.At).String()
			}
			if value := (plan.Value{Key: input.Key, At: at}); at != "" && !slices.Contains(found, value) {
				found = append(found, value)
			}
		}
		return found
	}
}
