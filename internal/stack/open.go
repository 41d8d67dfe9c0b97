package stack

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"hull.dev/hull/internal/inspect"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/load"
	"hull.dev/hull/internal/source/manifests"
	"hull.dev/hull/internal/source/patch"
	"hull.dev/hull/internal/stack/helmfile"
)

// Rendering is a release whose chart is open and whose values are read, so that it can be rendered with no cluster.
type Rendering struct {
	*helmfile.Release
	Source source.Source
	Values inspect.Values

	// moved is set for a kustomization whose objects are moved to the release's namespace.
	moved bool
}

// open opens a release's chart, reads its values, and adds the stages that the file asks for.
func (s *Runner) open(ctx context.Context, r *helmfile.Release) (Rendering, error) {
	if err := s.checkStandIns(r); err != nil {
		return Rendering{}, err
	}
	chart, err := s.chartOf(ctx, r)
	if err != nil {
		return Rendering{}, err
	}
	return s.withChart(ctx, r, chart)
}

func (s *Runner) checkStandIns(r *helmfile.Release) error {
	if s.Secrets != inspect.StandInSecrets {
		return nil
	}
	return r.CheckWithStandIns()
}

// withChart is open for a chart that the caller has opened.
func (s *Runner) withChart(ctx context.Context, r *helmfile.Release, chart source.Source) (Rendering, error) {
	in, err := r.Inputs(ctx, chart.Grammar())
	if err != nil {
		return Rendering{}, err
	}
	wrapping := manifests.Helmfile{Namespace: r.Namespace}
	templates := manifests.Templates(chart)
	if wrapping.Rendered, err = r.RenderManifests(ctx, templates, &in); err != nil {
		return Rendering{}, err
	}
	if s.Command != Template { // Its output is never masked, so it need not know what is secret.
		r.MarkSecrets(ctx, chart.Grammar(), &in)
		wrapping.Secrecy = r.SecrecyOfManifests(ctx, templates, wrapping.Rendered, in)
	}
	if manifests.IsKustomization(chart) {
		if in.Overrides, err = s.kustomizationValues(r, in.Overrides); err != nil {
			return Rendering{}, err
		}
	}
	if isPlain(chart) && len(in.Overrides) > 0 { // helmfile ignores them too, and they often come from a template of all releases.
		s.Machine.Warn(fmt.Sprintf("%s: release %s is plain manifests, so its values have no effect", r.At, r.Name))
		in.Overrides = nil
	}
	if namespace := s.defaultNamespace(r, chart); namespace != "" {
		in.Patches = slices.Insert(in.Patches, 0, patch.DefaultNamespace("forceNamespace of "+r.Name, namespace))
	}
	src := load.Stages{
		PostRenderer:     programPath(r.File.Dir(), r.PostRenderer),
		PostRendererArgs: r.PostRendererArgs,
		Patches:          len(in.Patches) > 0,
	}.Over(manifests.InHelmfile(chart, wrapping))
	return Rendering{Release: r, Source: src, Values: valuesOf(r, in), moved: r.Namespace != "" && manifests.IsKustomization(chart)}, nil
}

// defaultNamespace is for the objects that name none. helmfile also writes the release's own into plain
// manifests. A deploy does that anyway, so only template needs it, whose output may go to kubectl.
func (s *Runner) defaultNamespace(r *helmfile.Release, chart source.Source) string {
	if isPlain(chart) && s.Command == Template {
		return cmp.Or(r.ForceNamespace, r.Namespace)
	}
	return r.ForceNamespace
}

func isPlain(chart source.Source) bool {
	return chart.Package().Manifests && !manifests.IsKustomization(chart)
}

// valuesOf sets every field, even to nothing. The file is the whole truth, so no value may come from the release's record.
func valuesOf(r *helmfile.Release, in release.Inputs) inspect.Values {
	return inspect.Values{
		Overrides: in.Overrides, Patches: &in.Patches, Encrypted: in.Encrypted, Reset: true,
		PostRenderer: &r.PostRenderer, Profile: new(""), Environment: new(""),
		Switches: source.Switches{
			SkipCRDs: helmfile.On(r.SkipCRDs), SkipSchema: helmfile.On(r.SkipSchemaValidation), EnableDNS: helmfile.On(r.EnableDNS),
		},
	}
}

// programPath makes a relative path start at the helmfile's folder. A bare name is left for the search of $PATH.
func programPath(dir, program string) string {
	if !strings.Contains(program, "/") || filepath.IsAbs(program) {
		return program
	}
	joined := filepath.Join(dir, program)
	if filepath.IsAbs(joined) {
		return joined
	}
	return "./" + joined // Join has dropped the slash of ./NAME, which would make it a bare name.
}
