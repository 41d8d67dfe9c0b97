package chart

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/engine"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/helmrelease"
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/render"
)

// Input is everything that a render depends on, apart from the chart.
type Input struct {
	Name, Namespace string
	release.Inputs
	Capabilities render.Capabilities
	// Offline adds the API versions that `helm template` assumes.
	Offline bool
	// Lookup is nil if nothing is to be found.
	Lookup func(apiVersion, kind, namespace, name string) (*document.Node, error)
	// Trusted lets a values schema refer to files and URLs.
	Trusted bool
	// Skew moves the clock and the dice to one extreme or the other. Random text
	// differs by itself, but two renders may well see one second, or draw one number.
	Skew int
}

// Render returns the chart's content, and the template of each of its objects.
func (c *Chart) Render(ctx context.Context, in Input) (release.Content, map[object.ID]string, error) {
	content := release.Content{Inputs: in.Inputs}
	loaded, given, err := c.prepare(in)
	if err != nil {
		return content, nil, err
	}
	templates := map[object.ID]string{}
	for _, crd := range loaded.CRDObjects() {
		objects, err := c.parse(crd.Filename, string(crd.File.Data), templates)
		if err != nil {
			return content, nil, err
		}
		content.CRDs = append(content.CRDs, objects...)
	}
	content.CRDs = helmrelease.Distinct(content.CRDs)

	scope, err := scopeOf(ctx, loaded, given, in, &content)
	if err != nil {
		return content, nil, err
	}
	texts, err := execute(ctx, loaded, scope, in, content.Given)
	if err != nil {
		return content, nil, err
	}
	if err := checkSize(texts); err != nil {
		return content, nil, fmt.Errorf("%s: %w", c.name, err)
	}
	var rendered []object.Object
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if name == path.Join(loaded.Name(), "templates", "NOTES.txt") {
			content.Notes = texts[name]
		} else if !strings.HasSuffix(name, "NOTES.txt") {
			objects, err := c.parse(name, helmrelease.Assemble(texts[name]), templates)
			if err != nil {
				return content, nil, err
			}
			rendered = append(rendered, objects...)
		}
	}
	helmrelease.Sort(rendered, &content)
	return content, templates, nil
}

// prepare returns the chart with the subcharts that the values select.
func (c *Chart) prepare(in Input) (*helmchart.Chart, map[string]any, error) {
	loaded, err := c.load()
	if err != nil {
		return nil, nil, err
	}
	for _, wanted := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(sub *helmchart.Chart) bool { return sub.Name() == wanted.Name }) {
			return nil, nil, &MissingDependencyError{c.name, wanted.Name}
		}
	}
	given, err := fold(in.Overrides)
	if err == nil {
		err = chartutil.ProcessDependencies(loaded, given)
	}
	return loaded, given, err
}

// MissingDependencyError is a subchart that Chart.yaml names, and charts/ lacks.
type MissingDependencyError struct {
	Chart, Dependency string
}

func (e *MissingDependencyError) Error() string {
	return fmt.Sprintf("%s depends on %s, which is not in its charts/ directory", e.Chart, e.Dependency)
}

// scopeOf returns what templates see, and notes the values in content.
func scopeOf(ctx context.Context, c *helmchart.Chart, given map[string]any, in Input, content *release.Content) (common.Values, error) {
	capabilities, err := capabilitiesOf(in, content.CRDs)
	if err != nil {
		return nil, err
	}
	if content.Given, err = document.FromNative(given); err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{Name: in.Name, Namespace: in.Namespace, Revision: in.Revision, IsUpgrade: in.IsUpgrade, IsInstall: !in.IsUpgrade}
	scope, err := commonutil.ToRenderValuesWithSchemaValidation(c, given, options, capabilities, !in.Trusted)
	if err != nil {
		return nil, withoutValues(err, content.Given)
	}
	if content.Values, err = document.FromNative(scope["Values"]); err != nil {
		return nil, fmt.Errorf("the values of %s: %w", c.Name(), err)
	}
	if in.Trusted {
		return scope, nil
	}
	return scope, validateOffline(ctx, c, content.Values)
}

func capabilitiesOf(in Input, crds []object.Object) (*common.Capabilities, error) {
	version, err := common.ParseKubeVersion(cmp.Or(in.Capabilities.KubeVersion, render.DefaultKubeVersion))
	if err != nil {
		return nil, fmt.Errorf("read the Kubernetes version: %w", err)
	}
	apis := slices.Clone(in.Capabilities.APIVersions)
	if in.Offline {
		apis, crds = append(apis, common.DefaultVersionSet...), nil
	}
	// Helm installs crds/ before it asks the cluster what it serves.
	for _, crd := range crds {
		for _, v := range crd.Get("spec", "versions").Elements() {
			if kind := object.Defines(crd); v.Get("served").IsTrue() {
				apis = append(apis, path.Join(kind.Group, v.GetText("name")), path.Join(kind.Group, v.GetText("name"), kind.Kind))
			}
		}
	}
	return &common.Capabilities{KubeVersion: *version, APIVersions: apis, HelmVersion: common.DefaultCapabilities.HelmVersion}, nil
}

// execute gives up on templates that run too long. Go cannot stop them, so they run on unheard.
func execute(ctx context.Context, c *helmchart.Chart, scope common.Values, in Input, given *document.Node) (map[string]string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, render.MaxDuration, fmt.Errorf("the chart's templates take longer than the limit of %s", render.MaxDuration))
	defer cancel()
	var texts map[string]string
	done := make(chan error, 1)
	go func() {
		var err error
		texts, err = engine.Engine{CustomTemplateFuncs: functionsFor(ctx, in)}.RenderWithContext(ctx, c, scope)
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case err := <-done:
		return texts, withoutValues(err, given)
	}
}

// parse reads what a file rendered. Helm's name for it starts with the chart's.
func (c *Chart) parse(name, text string, templates map[object.ID]string) ([]object.Object, error) {
	_, inChart, _ := strings.Cut(name, "/")
	objects, err := helmrelease.Parse(path.Join(c.name, inChart), text)
	for _, o := range objects {
		templates[o.ID()] = inChart
	}
	return objects, err
}
