package chart

import (
	"context"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// Probes returns the objects that have random parts, rendered with chance fixed.
func (c *Chart) Probes(ctx context.Context, render source.Renderer, in source.Input, rendered *source.Rendered) []object.Object {
	if !rendered.Unrepeatable {
		return nil
	}
	drawn := object.Index(rendered.AllObjects())
	return slices.DeleteFunc(probe(ctx, render, in, rendered), func(o object.Object) bool {
		return document.Equal(o.Node, drawn[o.ID()].Node)
	})
}

// probe renders with chance fixed, as a first install would: lookup does not find
// the release's own objects. It returns nothing for a chart that cannot be rendered so.
func probe(ctx context.Context, render source.Renderer, in source.Input, rendered *source.Rendered) []object.Object {
	in.Fixed = true
	in.Revision, in.IsUpgrade = 1, false
	blind := in
	if in.Lookup != nil {
		own := byName(rendered.AllObjects())
		blind.Lookup = func(apiVersion, kind, namespace, name string) (*document.Node, error) {
			ref := object.Ref{APIVersion: apiVersion, Kind: kind, Name: name}
			if own[ref.ID()].Exists() {
				return nil, nil
			}
			return in.Lookup(apiVersion, kind, namespace, name)
		}
	}
	for _, attempt := range []source.Input{blind, in} {
		if fixed, err := render(ctx, attempt); err == nil {
			return fixed.AllObjects()
		}
	}
	return nil
}

// recordedProbes returns the probes of a revision. For one that has none, as
// Helm's do not, today's templates are probed with the values of that revision.
func recordedProbes(
	ctx context.Context, render source.Renderer, in source.Input, rendered *source.Rendered, recorded *release.Content,
) []object.Object {
	if recorded.Probes != nil || recorded.Values == nil || document.Equal(recorded.Values, rendered.Values) {
		return recorded.Probes
	}
	merged := values.Override{Flag: values.File, Arg: "the recorded values", Content: string(recorded.Values.JSON())}
	in.Overrides = append([]values.Override{merged}, recorded.Inputs.Overrides...)
	return probe(ctx, render, in, rendered)
}
