package deploy

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/plan"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// renderAsDeployed renders with the deployed revision's number and random values, which
// shows what has really changed. It reports whether the release can stay at that revision.
func (r *run) renderAsDeployed(ctx context.Context, h *history, request Request, in source.Input) (*change, bool, error) {
	recorded := h.deployed.Content
	rendered, err := r.RenderLike(ctx, request.Source, in, &recorded)
	if err != nil {
		return nil, false, err
	}
	c, err := r.accept(ctx, h, request, rendered)
	switch {
	case err != nil || !sameRender(c.content, recorded):
		return nil, false, err
	case request.OnlyNewRender && sameObjects(c.content.CRDs, recorded.CRDs):
		if !sameInputs(c.content, recorded, request.Source.Grammar()) { // The revision keeps its own.
			c.content.Secrecy.Texts, c.content.Inputs = c.content.SecretTexts(), recorded.Inputs
		}
		if !request.WasUp {
			err = c.decide(ctx, plan.Repair)
		}
		return c, true, err
	case !sameInputs(c.content, recorded, request.Source.Grammar()) || !h.Deployed().Package.StandsFor(c.pkg):
		return nil, false, nil
	}
	err = c.decide(ctx, plan.Repair)
	return c, c.steps.Idle(), err
}

// renderAnew renders the revision that is to be made. As in Helm, an install is revision 1 to templates.
func (r *run) renderAnew(ctx context.Context, h *history, request Request, in source.Input) (*change, error) {
	in.Revision = 1
	if in.IsUpgrade = h.isDeployed(); in.IsUpgrade {
		in.Revision = h.NextNumber()
	}
	src := request.Source
	rendered, err := r.Render(ctx, src, in, &h.deployed.Content, func(ctx context.Context, in source.Input) (*source.Rendered, error) {
		rendered, err := src.Render(ctx, in)
		if err != nil || r.UsesStandIns() {
			return rendered, err
		}
		return r.takeUp(ctx, h, src, in, rendered)
	})
	if err != nil {
		return nil, err
	}
	rendered.Probes = request.Source.Probes(ctx, request.Source.Render, in, rendered)
	return r.accept(ctx, h, request, rendered)
}

// accept makes a change of a render.
func (r *run) accept(ctx context.Context, h *history, request Request, rendered *source.Rendered) (_ *change, err error) {
	c := r.newDeployment(h, request.Source.Package(), rendered.Content, request.Options)
	c.uncompared = rendered.Uncompared
	c.WarnEach(rendered.Warnings)
	if err := rendered.CheckCiphertext(); err != nil {
		return nil, err
	}
	// What is required may bring the kinds of this package's objects.
	if !request.SkipRequires && (request.Upgrade || !h.isDeployed()) {
		if err = c.settleRequired(ctx, request, rendered.Requires); err != nil {
			return nil, err
		}
	}
	return c, c.placeAll(ctx, &c.content, h.Namespace)
}

// placeAll readies a render for this cluster.
func (r *run) placeAll(ctx context.Context, content *release.Content, namespace string) error {
	r.Client.Expect(slices.Concat(content.HookObjects(), content.CRDs, content.Objects))
	for _, objects := range [][]object.Object{content.CRDs, content.Objects} {
		if err := r.Place(ctx, objects, namespace, refuseUnresolved); err != nil {
			return err
		}
	}
	// A hook's kind is looked up when its turn comes.
	for _, hook := range slices.Concat(content.Hooks, content.Tests) {
		if err := r.Place(ctx, hook.Objects, namespace, func(object.Object, error) (bool, error) { return true, nil }); err != nil {
			return err
		}
	}
	seen := map[object.ID]object.Object{}
	for _, o := range slices.Concat(content.CRDs, content.Objects) {
		if first, repeated := seen[o.ID()]; repeated {
			return document.Errorf(o.Position(), "%s is also defined at %s", o.ID(), first.Position())
		}
		seen[o.ID()] = o
	}
	return nil
}

func refuseUnresolved(o object.Object, err error) (bool, error) {
	return false, document.Errorf(o.Position(), "%s: %w", o.ID(), err)
}

// takeUp gives a render the passwords of the Secrets that are there, and that the deployed revision does not have.
// Those were kept for a volume, which opens with no other.
func (r *run) takeUp(ctx context.Context, h *history, src source.Source, in source.Input, rendered *source.Rendered) (
	*source.Rendered, error,
) {
	deployed := h.deployed.Content
	current := object.Index(deployed.AllObjects())
	refs := slices.DeleteFunc(rendered.NewSecrets(in.Namespace), func(ref object.Ref) bool { return current[ref.ID()].Exists() })
	readings, err := r.Client.Read(ctx, refs, h.Tool.Selector())
	if err != nil {
		return nil, err
	}
	var kept []object.Object
	for _, reading := range readings {
		secret := reading.Object
		r.Masker.LearnDocuments(secret.Node)
		for _, f := range secret.Get("data").Entries() {
			if in.Regenerate != nil && (in.Regenerate(secret.ID(), "data."+f.Key) || in.Regenerate(secret.ID(), "stringData."+f.Key)) {
				secret = secret.Set(nil, "data", f.Key)
			}
		}
		if secret.Exists() {
			kept = append(kept, secret)
		}
	}
	return source.TakeUp(ctx, src, in, rendered, kept)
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
	sameHooks := slices.EqualFunc(a.Hooks, b.Hooks, sameHook) && slices.EqualFunc(a.Tests, b.Tests, sameHook)
	return sameObjects(a.Objects, b.Objects) && sameHooks && a.Notes == b.Notes
}

// sameInputs compares what later commands remember. An override that changes nothing today still has to be recorded.
// Whether a value is secret does not count: see [change.knowsMoreSecrets].
func sameInputs(a, b release.Content, grammar values.Grammar) bool {
	sameChoice := a.Inputs.Profile == b.Inputs.Profile && a.Inputs.Environment == b.Inputs.Environment
	sameContent := func(x, y release.Patch) bool { return x.Content == y.Content }
	sameStages := slices.EqualFunc(a.Inputs.Patches, b.Inputs.Patches, sameContent) &&
		(a.Inputs.PostRenderer == "") == (b.Inputs.PostRenderer == "")
	sameGiven := document.Equal(a.Given, b.Given) || a.Given.IsZero() && b.Given.IsZero()
	sameNulls := grammar.KeepsNull || slices.Equal(grammar.Keys(a.Inputs.Overrides), grammar.Keys(b.Inputs.Overrides))
	return sameChoice && sameStages && sameGiven && sameNulls
}
