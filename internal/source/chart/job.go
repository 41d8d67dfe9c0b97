package chart

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common"
	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/engine"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/source"
)

// job is all that Helm's SDK does for one render. It and the types below pass between processes.
type job struct {
	Name  string
	Files []archive.BufferedFile
	// Input loses its functions on the way, so CanLookUp says whether it had one for that.
	Input     source.Input
	CanLookUp bool
}

// question is what a job needs to know meanwhile: the APIs that some CRDs bring, or else an object of the cluster.
type question struct {
	CRDs []file
	Ref  object.Ref
}

type file struct{ Name, Text string }

type answer struct {
	APIs []string
	// Found is JSON.
	Found []byte
	Fault string
}

type result struct {
	Texts map[string]string
	Notes string
	// Given and Values are JSON.
	Given, Values []byte
	Draws         map[string]string
	Unrepeatable  bool
	Fault         string
	Missing       *MissingDependencyError
}

func (c *Chart) jobFor(in source.Input) job {
	in.Generated, in.Deployed = nil, nil // They are for hull's own packages.
	return job{c.name, c.files, in, in.Lookup != nil}
}

func (j job) do(ctx context.Context, ask func(question) answer) (r result) {
	if j.CanLookUp {
		j.Input.Lookup = func(apiVersion, kind, namespace, name string) (*document.Node, error) {
			a := ask(question{Ref: object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}})
			if a.Fault != "" {
				return nil, errors.New(a.Fault)
			}
			return document.FromJSON(a.Found)
		}
	}
	if err := j.render(ctx, ask, &r); err != nil {
		r = result{Fault: err.Error()}
		r.Missing, _ = errors.AsType[*MissingDependencyError](err)
	}
	return r
}

func (j job) render(ctx context.Context, ask func(question) answer, into *result) error {
	in := j.Input
	loaded, given, err := (&Chart{name: j.Name, files: j.Files}).prepare(in.Inputs)
	if err != nil {
		return err
	}
	var crds []file
	for _, crd := range loaded.CRDObjects() {
		crds = append(crds, file{crd.Filename, string(crd.File.Data)})
	}
	var brought, apis []string
	if len(crds) > 0 && !in.SkipCRDs {
		brought = ask(question{CRDs: crds}).APIs
	}
	// Helm installs crds/ before it asks the cluster what it serves.
	if apis = slices.Concat(in.Capabilities.APIVersions, brought); in.Offline {
		apis = slices.Concat(in.Capabilities.APIVersions, common.DefaultVersionSet)
	}
	var out source.Rendered
	scope, err := scopeOf(ctx, loaded, given, in, apis, &out.Content)
	if err != nil {
		return err
	}
	helms := engine.Engine{EnableDNS: in.EnableDNS, CustomTemplateFuncs: functionsFor(in, &out)}
	if into.Texts, err = helms.RenderWithContext(ctx, loaded, scope); err != nil {
		return withoutValues(err, out.Given)
	}
	if err := checkSize(into.Texts); err != nil {
		return fmt.Errorf("%s: %w", j.Name, err)
	}
	into.Given, into.Values, into.Draws, into.Unrepeatable = out.Given.JSON(), out.Values.JSON(), out.Draws, out.Unrepeatable
	into.takeNotes(loaded.Name(), in.Switches)
	return nil
}

func (r *result) takeNotes(chart string, switches source.Switches) {
	var notes []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(r.Texts))) { // The chart's own come before charts/.
		if !strings.HasSuffix(name, "NOTES.txt") {
			continue
		}
		if switches.SubchartNotes || name == path.Join(chart, "templates", "NOTES.txt") {
			notes = append(notes, r.Texts[name])
		}
		delete(r.Texts, name)
	}
	r.Notes = strings.Join(notes, "\n")
}

// scopeOf returns what templates see, and notes the values in content.
func scopeOf(
	ctx context.Context, c *helmchart.Chart, given map[string]any, in source.Input, apis []string, content *release.Content,
) (common.Values, error) {
	version, err := common.ParseKubeVersion(cmp.Or(in.Capabilities.KubeVersion, source.DefaultKubeVersion))
	if err != nil {
		return nil, fmt.Errorf("read the Kubernetes version: %w", err)
	}
	capabilities := &common.Capabilities{KubeVersion: *version, APIVersions: apis, HelmVersion: common.DefaultCapabilities.HelmVersion}
	if content.Given, err = document.FromNative(given); err != nil {
		return nil, err
	}
	options := common.ReleaseOptions{
		Name: in.Name, Namespace: in.Namespace, Revision: in.Revision, IsUpgrade: in.IsUpgrade, IsInstall: !in.IsUpgrade,
	}
	scope, err := commonutil.ToRenderValuesWithSchemaValidation(c, given, options, capabilities, !in.Trusted || in.SkipSchema)
	if err != nil {
		return nil, withoutValues(err, content.Given)
	}
	if content.Values, err = document.FromNative(scope["Values"]); err != nil {
		return nil, fmt.Errorf("the values of %s: %w", c.Name(), err)
	}
	if in.Trusted || in.SkipSchema {
		return scope, nil
	}
	return scope, validateOffline(ctx, c, content.Values)
}
