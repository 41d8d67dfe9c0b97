// Package hullpkg is hull's own kind of package, as a source. Below it, pack
// reads the directory, render evaluates the templates, and expr is their language.
package hullpkg

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/fetch"
	"hull.dev/hull/internal/source/hullpkg/pack"
	"hull.dev/hull/internal/source/hullpkg/render"
	"hull.dev/hull/internal/values"
)

// Manifest is the file that makes a directory a package.
const Manifest = "hull.yaml"

// Source is a package with a hull.yaml.
type Source struct {
	Pack *pack.Package
	from release.Origin
	// stored is nil unless the package was read from a bundle.
	stored *release.Used
}

// Load reads a package through its location's file system, and no other.
func Load(at fetch.Location) (source.Source, error) {
	p, err := pack.Load(at)
	if err != nil {
		return nil, err
	}
	return Source{Pack: p, from: at.From}, nil
}

// Package says which package this is.
func (s Source) Package() release.Package {
	return release.Package{Name: s.Pack.Name, Version: s.Pack.Version, AppVersion: s.Pack.AppVersion, Source: s.from}
}

// Bare returns the package itself.
func (s Source) Bare() source.Source { return s }

// ReleaseName is the package's name as a DNS label.
func (s Source) ReleaseName() string { return s.Pack.ReleaseName() }

// Environment returns one that hull.yaml names.
func (s Source) Environment(name string) (source.Environment, error) {
	env, err := s.Pack.Environment(name)
	return source.Environment{Namespace: env.Namespace, Cluster: env.Cluster}, err
}

// CheckInstallable refuses a library, and a cluster outside the package's kubeVersion.
func (s Source) CheckInstallable(kubeVersion string) error {
	if err := s.Pack.CheckInstallable(); err != nil {
		return err
	}
	return s.Pack.CheckKubeVersion(kubeVersion)
}

// Grammar is hull's own.
func (s Source) Grammar() values.Grammar { return values.Own }

// Values merges the layers, the profile, the environment and the overrides.
func (s Source) Values(ctx context.Context, in source.Input) (merged *document.Node, defaults []*document.Node, err error) {
	if err := s.checkStored(in); err != nil {
		return nil, nil, err
	}
	content, err := s.Pack.Compose(ctx, ChoiceOf(in))
	if err != nil {
		return nil, nil, err
	}
	return content.Values, content.Sources, nil
}

// ChoiceOf returns what the user adds to a package.
func ChoiceOf(in source.Input) pack.Choice {
	return pack.Choice{Profile: in.Profile, Environment: in.Environment, Overrides: in.Overrides, Decrypt: in.Decrypter()}
}

// Tracer need not guess: each rendered node knows the values that went into it.
func (s Source) Tracer(*release.Content, *document.Node) source.Tracer {
	return func(n *document.Node) []document.Input {
		var inputs []document.Input
		for inner := range n.All() {
			if inner.Origin != nil {
				inputs = append(inputs, inner.Origin.Inputs...)
			}
		}
		return inputs
	}
}

// RenderLike has nothing to add, since a package replays its random values from in.Generated.
func (s Source) RenderLike(ctx context.Context, render source.Renderer, in source.Input, _ *release.Content) (*source.Rendered, error) {
	return render(ctx, in)
}

// Probes returns none, for the same reason.
func (s Source) Probes(context.Context, source.Renderer, source.Input, *source.Rendered) []object.Object {
	return nil
}

// Render evaluates the templates.
func (s Source) Render(ctx context.Context, in source.Input) (*source.Rendered, error) {
	if in.EnableDNS || in.SubchartNotes {
		return nil, fmt.Errorf("%s is a hull package, and has no DNS lookups and no subcharts", s.Pack.Name)
	}
	if err := s.checkStored(in); err != nil {
		return nil, err
	}
	if in.Offline {
		in.Capabilities.APIVersions = slices.Concat(schema.BuiltinAPIs(), in.Capabilities.APIVersions)
	}
	generated := map[string]*document.Node{}
	maps.Copy(generated, in.Generated)
	for key, text := range in.Replay {
		generated[key] = render.PasswordValue(key, text)
	}
	out, err := render.Render(ctx, s.Pack, render.Input{
		Release:   render.Release{Name: in.Name, Namespace: in.Namespace, Revision: in.Revision, IsUpgrade: in.IsUpgrade},
		Overrides: in.Overrides, Edits: in.Edits, Profile: in.Profile, Environment: in.Environment,
		Capabilities: in.Capabilities, Lookup: in.Lookup, Decrypt: in.Decrypter(), AllowEnv: in.AllowEnv,
		Generated: generated, Regenerate: in.Regenerate, SkipSchema: in.SkipSchema,
	})
	if err != nil {
		return nil, err
	}

	content, err := contentOf(out, in)
	if err != nil {
		return nil, err
	}
	rendered := &source.Rendered{Content: content, Templates: out.Templates, Warnings: out.Warnings, Random: map[string]string{}}
	rendered.Used = out.Content.Used()
	for _, required := range out.Requires {
		rendered.Requires = append(rendered.Requires, source.Requirement{
			Name: required.Name, Location: required.Location, Values: required.Values,
		})
	}
	for key, value := range out.Generated {
		if in.Deployed[key] == nil && render.IsPassword(key) {
			rendered.Random[key] = value.Text
		}
	}
	rendered.Substitute(in.Generated)
	if in.Fixed {
		rendered.Digest = out.Content.Digest()
	}
	return rendered, nil
}

// contentOf converts a render into the content of a revision.
func contentOf(out *render.Output, in source.Input) (content release.Content, err error) {
	content = release.Content{Objects: out.Objects, CRDs: out.CRDs, Notes: out.Notes, Inputs: in.Inputs, Generated: out.Generated}
	if in.SkipCRDs {
		content.CRDs = nil
	}
	content.Values = out.Values.WithCodesAsText()
	for _, hook := range out.Hooks {
		content.Hooks = append(content.Hooks, release.Hook{
			Name: hook.Name, Phases: hook.Phases, Weight: hook.Weight, DeletePolicies: hook.DeletePolicies,
			TimeoutSeconds: hook.Timeout.Seconds(), Objects: hook.Objects,
		})
	}
	for _, test := range out.Tests {
		content.Tests = append(content.Tests, release.Hook{Name: test.Name, Objects: test.Objects})
	}
	// An expression keeps its type, so a label or a variable may have become a number where the schema wants text.
	for _, objects := range content.Lists() {
		for i, o := range objects {
			objects[i] = manifest.Stringify(o, schema.Builtin(o.APIVersion(), o.Kind()))
		}
	}
	content.Given, err = values.Own.Apply(nil, in.Overrides)
	return content, err
}
