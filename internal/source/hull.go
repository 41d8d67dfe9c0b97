package source

import (
	"context"
	"slices"

	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/render"
	"hull.dev/hull/internal/schema"
	"hull.dev/hull/internal/values"
)

type hullPackage struct {
	p *pack.Package
}

func (h hullPackage) Package() release.Package {
	return release.Package{Name: h.p.Name, Version: h.p.Version, AppVersion: h.p.AppVersion}
}

func (h hullPackage) ReleaseName() string { return h.p.ReleaseName() }

func (h hullPackage) Environment(name string) (pack.Environment, error) { return h.p.Environment(name) }

func (h hullPackage) CheckInstallable(kubeVersion string) error {
	if err := h.p.CheckInstallable(); err != nil {
		return err
	}
	return h.p.CheckKubeVersion(kubeVersion)
}

func (h hullPackage) Render(ctx context.Context, in Input) (*Rendered, error) {
	if in.Offline {
		in.Capabilities.APIVersions = slices.Concat(schema.BuiltinAPIs(), in.Capabilities.APIVersions)
	}
	out, err := render.Render(ctx, h.p, render.Input{
		Release:   render.Release{Name: in.Name, Namespace: in.Namespace, Revision: in.Revision, IsUpgrade: in.IsUpgrade},
		Overrides: in.Overrides, Profile: in.Profile, Environment: in.Environment,
		Capabilities: in.Capabilities, Lookup: in.Lookup, AllowEnv: in.AllowEnv,
		Generated: in.Generated, Regenerate: in.Regenerate,
	})
	if err != nil {
		return nil, err
	}
	for i, o := range out.Objects {
		out.Objects[i] = manifest.Stringify(o, schema.Builtin(o.APIVersion(), o.Kind()))
	}

	content := release.Content{Objects: out.Objects, CRDs: out.CRDs, Notes: out.Notes, Inputs: in.Inputs, Values: out.Values, Generated: out.Generated}
	for _, hook := range out.Hooks {
		content.Hooks = append(content.Hooks, release.Hook{
			Name: hook.Name, Phases: hook.Phases, Weight: hook.Weight, DeletePolicies: hook.DeletePolicies,
			TimeoutSeconds: hook.Timeout.Seconds(), Objects: hook.Objects,
		})
	}
	for _, test := range out.Tests {
		content.Tests = append(content.Tests, release.Hook{Name: test.Name, Objects: test.Objects})
	}
	content.Given, err = values.Apply(nil, in.Overrides)
	return &Rendered{Content: content, Templates: out.Templates, Requires: out.Requires}, err
}
