package deploy

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"iter"
	"slices"
	"strings"

	"hull.dev/hull/internal/apply"
	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/plan"
	"hull.dev/hull/internal/values"
)

// Planned is what an install or upgrade would do.
type Planned struct {
	plan.Preview
	// Refusal is nil if the server would take every write.
	Refusal error
	// Saved is set if it was asked for, and nothing is refused.
	Saved *SavedPlan
}

// Plan works out an install or upgrade, has the server check it, and writes nothing.
func (d *Deployer) Plan(ctx context.Context, request Request, save bool) (*Planned, error) {
	request.Install, request.Upgrade, request.DryRun = true, true, ServerDryRun
	request.Search = false // The upgrade would not look in other namespaces either.
	return perform(ctx, d, func(ctx context.Context, r *run) (*Planned, error) {
		open := r.open
		if save {
			open = r.openToChange
		}
		h, err := open(ctx, request.Target, request.Options)
		if err != nil {
			return nil, err
		}
		c, needed, err := r.propose(ctx, h, request)
		if err != nil {
			return nil, err
		}
		var refusals []*apply.Refusal
		if needed {
			refusals, err = c.preflight(ctx)
		}
		// A pull request's check often has only the right to read.
		if lacking, ok := errors.AsType[*apply.PermissionError](err); ok {
			r.warn("the server has not checked this plan: %v", lacking)
		} else if err != nil {
			return nil, err
		}

		planned := &Planned{Preview: c.preview(needed, refusals), Refusal: r.redactor.Error(apply.Join(refusals))}
		if save && planned.Refusal == nil {
			planned.Saved, err = c.save(ctx, needed)
		}
		return planned, err
	})
}

func (c *change) preview(needed bool, refusals []*apply.Refusal) plan.Preview {
	p := plan.Preview{
		Name: c.history.Name, Namespace: c.history.Namespace, ManagedBy: c.history.Tool, Action: c.action,
		Revision: c.history.deployed.Revision.Number, Package: c.pkg, Changed: needed, Hooks: []plan.Hook{},
	}
	if needed {
		p.Revision = c.history.NextNumber()
		for _, phase := range c.phases() {
			for _, hook := range c.hooksOf(phase) {
				p.Hooks = append(p.Hooks, plan.Hook{Phase: phase, Name: hook.Name})
			}
		}
	}
	refused := map[*plan.Step]string{}
	for _, refusal := range refusals {
		refused[refusal.Step] = c.redactor.String(refusal.Cause())
	}
	p.Describe(c.steps, c.applier(c.client).Drift, refused, c.sources())
	return p
}

func (c *change) phases() []string {
	return []string{"pre-" + string(c.action), "post-" + string(c.action)}
}

// sources names a flag without its value if that value goes into any Secret, wherever else it goes.
func (c *change) sources() plan.Sources {
	inputsOf, allInputsOf := templateInputs, templateInputs
	if c.pkg.Chart {
		inputsOf, allInputsOf = c.mentionedOverrides(c.history.deployed.Content.Given), c.mentionedOverrides(nil)
	}
	secret := map[document.Position]bool{} // By flag, since one can set several keys.
	for _, o := range slices.Concat(c.content.Objects, c.content.HookObjects()) {
		if object.Secret.Is(o) {
			data := manifest.Normalize(o, nil).Get("data")
			for _, input := range allInputsOf(data) {
				secret[input.At] = true
			}
		}
	}
	return func(rendered *document.Node) []plan.Value {
		var found []plan.Value
		for _, input := range inputsOf(rendered) {
			at := input.At.String()
			if !c.options.Drift.ShowSecrets && (secret[input.At] || c.redactor.String(at) != at) {
				at = values.WithoutValue(input.At).String()
			}
			if value := (plan.Value{Key: input.Key, At: at}); at != "" && !slices.Contains(found, value) {
				found = append(found, value)
			}
		}
		return found
	}
}

func templateInputs(n *document.Node) []document.Input {
	var inputs []document.Input
	for inner := range n.All() {
		if inner.Origin != nil {
			inputs = append(inputs, inner.Origin.Inputs...)
		}
	}
	return inputs
}

// mentionedOverrides stands in for a chart, whose templates keep no trace of
// what they read: it names the overrides that differ from before, and whose new text is in the field.
func (c *change) mentionedOverrides(before *document.Node) func(*document.Node) []document.Input {
	given, _ := values.Apply(nil, c.content.Inputs.Overrides) // What only Helm can parse goes unnamed.
	changed := map[document.Input]string{}
	var inputs []document.Input
	for _, change := range diff.Compare(cmp.Or(before, document.NewMap()), cmp.Or(given, document.NewMap()), diff.Options{}) {
		for key, leaf := range leaves(change.Path.Dotted(), change.New) {
			input := document.Input{Key: key, At: leaf.Position()}
			changed[input], inputs = leaf.Text, append(inputs, input)
		}
	}
	return func(n *document.Node) []document.Input {
		return slices.DeleteFunc(slices.Clone(inputs), func(input document.Input) bool {
			for inner := range n.All() {
				if mentions(inner.Text, changed[input]) {
					return false
				}
			}
			return true
		})
	}
}

// mentions looks for a short value only as the whole text, or "1" would be everywhere.
func mentions(text, value string) bool {
	const short = 3
	decoded, _ := base64.StdEncoding.DecodeString(text)
	return value != "" && (text == value || string(decoded) == value || len(value) >= short && (strings.Contains(text, value) || strings.Contains(string(decoded), value)))
}

// leaves yields each scalar of a value with its dotted key.
func leaves(key string, n *document.Node) iter.Seq2[string, *document.Node] {
	return func(yield func(string, *document.Node) bool) {
		for _, c := range diff.Compare(n, n, diff.Options{Unchanged: true}) {
			if !yield(strings.TrimSuffix(key+"."+strings.TrimPrefix(c.Path.Dotted(), "."), "."), c.New) {
				return
			}
		}
	}
}
