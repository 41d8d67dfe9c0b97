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

// probes are renders with fixed random values: now has today's inputs, and then those of the recorded revision.
//
// A salted hash differs on every render, which would hide a changed password. In a probe it differs only if the password does.
type probes struct {
	now, then []object.Object
}

// Probes returns the probe of each object that has a random part.
func (c *Chart) Probes(ctx context.Context, render source.Renderer, in source.Input, rendered *source.Rendered) []object.Object {
	if !rendered.Unrepeatable {
		return nil
	}
	actual := object.Index(rendered.AllObjects())
	return slices.DeleteFunc(probe(ctx, render, in, rendered), func(o object.Object) bool {
		return document.Equal(o.Node, actual[o.ID()].Node)
	})
}

// probe renders with fixed random values, and as a first install would: lookup does not find the release's
// own objects. If the chart fails so, it gets the real lookup. If it fails with that too, there is no probe.
func probe(ctx context.Context, render source.Renderer, in source.Input, rendered *source.Rendered) []object.Object {
	in.Fixed = true
	in.Revision, in.IsUpgrade = 1, false
	asInstall := in
	if in.Lookup != nil {
		own := byName(rendered.AllObjects())
		asInstall.Lookup = func(apiVersion, kind, namespace, name string) (*document.Node, error) {
			ref := object.Ref{APIVersion: apiVersion, Kind: kind, Name: name}
			if own[ref.ID()].Exists() {
				return nil, nil
			}
			return in.Lookup(apiVersion, kind, namespace, name)
		}
	}
	for _, attempt := range []source.Input{asInstall, in} {
		if fixed, err := render(ctx, attempt); err == nil {
			return fixed.AllObjects()
		}
	}
	return nil
}

// recordedProbes returns the probes of a revision. Helm's records have
// none, so for those today's templates are probed with the values of that revision.
func recordedProbes(
	ctx context.Context, render source.Renderer, in source.Input, rendered *source.Rendered, recorded *release.Content,
) []object.Object {
	if recorded.Probes != nil {
		return recorded.Probes
	}
	valuesChanged := recorded.Values != nil && !document.Equal(recorded.Values, rendered.Values)
	if !valuesChanged {
		return nil
	}
	merged := values.Override{Flag: values.File, Arg: "the recorded values", Content: string(recorded.Values.JSON())}
	in.Overrides = append([]values.Override{merged}, recorded.Inputs.Overrides...)
	return probe(ctx, render, in, rendered)
}
