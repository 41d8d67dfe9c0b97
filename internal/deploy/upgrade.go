package deploy

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/drift"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// Request asks for a release to be as a package renders.
type Request struct {
	Target
	Source source.Source
	Values Values
	Options
	// Install lets the release be new, and Upgrade lets it be deployed already.
	Install, Upgrade bool
	SkipRequires     bool
	// OnlyNewRender makes no revision for drift, or for inputs that render the same.
	OnlyNewRender bool
	// Regenerate selects the fields whose generated values are drawn anew.
	Regenerate drift.Selectors

	// requiredBy are the releases that are waiting for this one.
	requiredBy []string
}

// ExistsError means that an install found its release deployed, and different.
type ExistsError struct {
	Target
}

func (e *ExistsError) Error() string {
	return fmt.Sprintf("release %s is already installed in namespace %s", e.Name, e.Namespace)
}

// Deploy installs or upgrades. It writes only what changed or drifted, and
// with nothing to do it makes no revision. A release that was never deployed
// is installed, whichever was asked for.
func (d *Deployer) Deploy(ctx context.Context, request Request) (*Result, error) {
	return perform(ctx, d, func(ctx context.Context, r *run) (*Result, error) {
		h, err := r.openToChange(ctx, request.Target, request.Options)
		if err != nil {
			return nil, err
		}
		c, needed, err := r.propose(ctx, h, request)
		switch {
		case err != nil:
			return nil, err
		case !needed:
			return c.leave(ctx)
		case c.history.isDeployed() && !request.Upgrade:
			return nil, &ExistsError{request.Target}
		}
		return c.execute(ctx)
	})
}

// propose renders and plans, and reports whether a revision is needed.
func (r *run) propose(ctx context.Context, h *history, request Request) (*change, bool, error) {
	if len(h.Revisions) == 0 && !request.Install {
		return nil, false, &NotFoundError{request.Target}
	}
	in, err := r.renderInput(ctx, h, request.Values)
	if err == nil {
		err = request.Source.CheckInstallable(in.Capabilities.KubeVersion)
	}
	if err != nil {
		return nil, false, err
	}
	if len(request.Regenerate) > 0 {
		in.Regenerate = func(id object.ID, field string) bool {
			return request.Regenerate.Patterns(id).Match(diff.Fields(strings.Split(field, ".")...))
		}
	}

	c := r.newDeployment(h, request.Options, request.Source.Package())
	// Rendered as the deployed revision was, a package shows what has really changed.
	if h.isDeployed() && !h.Unsettled() {
		if err := c.render(ctx, request, in, &h.deployed.Content); err != nil {
			return nil, false, err
		}
		recorded := h.deployed.Content
		if same := sameRender(c.content, recorded); same && request.OnlyNewRender && sameObjects(c.content.CRDs, recorded.CRDs) {
			return c, false, nil
		} else if same && sameInputs(c.content, recorded, c.pkg.Chart) && c.pkg == h.Deployed().Package {
			if err := c.decide(ctx); err != nil || c.steps.Idle() {
				return c, false, err
			}
		}
	}
	in.Revision, in.IsUpgrade = h.NextNumber(), h.isDeployed()
	if err := c.render(ctx, request, in, &release.Content{}); err != nil {
		return nil, false, err
	}
	return c, true, c.decide(ctx)
}

func (r *run) newDeployment(h *history, options Options, pkg release.Package) *change {
	c := &change{run: r, history: h, options: options, action: release.Install, pkg: pkg}
	if h.isDeployed() {
		c.action = release.Upgrade
	}
	return c
}

func (c *change) render(ctx context.Context, request Request, in source.Input, like *release.Content) error {
	rendered, err := source.RenderLike(ctx, request.Source, in, like)
	if err != nil {
		return err
	}
	c.content = rendered.Content
	c.learnSecrets(&c.content)
	// What is required may bring the kinds of this package's objects.
	if !request.SkipRequires && (request.Upgrade || !c.history.isDeployed()) {
		if err := c.installRequired(ctx, request, rendered.Requires); err != nil {
			return err
		}
	}
	return c.placeAll(ctx, &c.content, in.Namespace)
}

func sameObjects(a, b []object.Object) bool {
	others := object.Index(b)
	return len(a) == len(b) && !slices.ContainsFunc(a, func(o object.Object) bool { return !document.Equal(o.Node, others[o.ID()].Node) })
}

func sameRender(a, b release.Content) bool {
	sameHook := func(x, y release.Hook) bool {
		return slices.Equal(x.Phases, y.Phases) && x.Weight == y.Weight && slices.Equal(x.DeletePolicies, y.DeletePolicies) &&
			x.TimeoutSeconds == y.TimeoutSeconds && sameObjects(x.Objects, y.Objects)
	}
	return sameObjects(a.Objects, b.Objects) && slices.EqualFunc(a.Hooks, b.Hooks, sameHook) && slices.EqualFunc(a.Tests, b.Tests, sameHook) && a.Notes == b.Notes
}

// sameInputs compares what later commands remember. An override that changes nothing today still has to be recorded.
// In a hull package a null removes its key from Given, and shows only among the keys.
func sameInputs(a, b release.Content, isChart bool) bool {
	return a.Inputs.Profile == b.Inputs.Profile && a.Inputs.Environment == b.Inputs.Environment &&
		(document.Equal(a.Given, b.Given) || a.Given.IsZero() && b.Given.IsZero()) && (isChart || slices.Equal(values.Keys(a.Inputs.Overrides), values.Keys(b.Inputs.Overrides)))
}

// leave ends a run that has nothing to do. It writes only to clear a dead run's lock.
func (c *change) leave(ctx context.Context) (*Result, error) {
	result := c.result(c.history.deployed.Revision.Number, false)
	if c.history.Lock == nil || c.options.DryRun != "" {
		return result, nil
	}
	w, err := c.lock(ctx, c.history, c.action)
	if err != nil {
		return nil, err
	}
	return result, c.unlock(ctx, w, unchanged)
}

// installRequired installs each required release that is absent, and then has the pass start over.
func (r *run) installRequired(ctx context.Context, request Request, requirements []pack.Requirement) error {
	var outcome error
	for _, required := range requirements {
		waiting := append(slices.Clone(request.requiredBy), request.Name)
		if slices.Contains(waiting, required.Name) {
			return fmt.Errorf("releases require each other in a cycle: %s requires %s", request.Name, required.Name)
		}
		target := Target{Namespace: request.Namespace, Name: required.Name}
		head, err := r.find(ctx, target)
		if _, absent := errors.AsType[*NotFoundError](err); err != nil && !absent {
			return err
		}
		if head != nil && head.Deployed() != nil {
			continue
		}
		src, err := source.Load(required.Location)
		if err != nil {
			return err
		}
		if request.DryRun != "" {
			r.note("The required release %s would be installed first.", required.Name)
			r.lacksRequired = true
			continue
		}

		r.note("Installing the required release %s.", required.Name)
		given := Values{Overrides: []values.Override{{Flag: values.File, Arg: "requires." + required.Name, Content: string(required.Values.YAML())}}}
		if _, err := r.Deploy(ctx, Request{Target: target, Source: src, Values: given, Options: request.Options, Install: true, requiredBy: waiting}); err != nil {
			return fmt.Errorf("install the required release %s: %w", required.Name, err)
		}
		outcome = errStartOver
	}
	return outcome
}
