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

// job is the part of a render that Helm's SDK does. It and the types below
// are sent between processes with gob, which is why their fields are exported.
type job struct {
	Name string
	// Files is nil in a child's job if they are those of its job before.
	Files []archive.BufferedFile
	// gob drops the functions of Input, so CanLookUp says whether it had a Lookup.
	Input     source.Input
	CanLookUp bool
}

// question is what a running job asks of its caller. If CRDs is set, it asks which
// APIs those define. Otherwise it asks for the object Ref, on behalf of lookup.
type question struct {
	CRDs []file
	Ref  object.Ref
}

type file struct{ Name, Text string }

type answer struct {
	APIs []string
	// Found is the object as JSON.
	Found []byte
	Err   string
}

type result struct {
	// Texts has the output of each template, by Helm's name for it.
	Texts map[string]string
	Notes string
	// Given and Values are JSON.
	Given, Values []byte
	Random        map[string]string
	Unrepeatable  bool
	// Err is the text of the job's error, since gob cannot send an error.
	Err string
	// Missing is set too if that error has this type, which callers look for.
	Missing *MissingDependencyError
}

func (c *Chart) jobFor(in source.Input) job {
	in.Generated, in.Deployed = nil, nil // They are for hull's own packages.
	return job{c.name, c.files, in, in.Lookup != nil}
}

func (j job) run(ctx context.Context, ask func(question) answer) (r result) {
	if j.CanLookUp {
		j.Input.Lookup = func(apiVersion, kind, namespace, name string) (*document.Node, error) {
			a := ask(question{Ref: object.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}})
			if a.Err != "" {
				return nil, errors.New(a.Err)
			}
			return document.FromJSON(a.Found)
		}
	}
	if err := j.render(ctx, ask, &r); err != nil {
		r = result{Err: err.Error()}
		r.Missing, _ = errors.AsType[*MissingDependencyError](err)
	}
	return r
}

func (j job) render(ctx context.Context, ask func(question) answer, into *result) error {
	in := j.Input
	loaded, given, err := (&Chart{name: j.Name, files: j.Files}).prepare(in.Inputs, in.Edits...)
	if err != nil {
		return err
	}
	apis := j.apiVersions(loaded, ask)
	var out source.Rendered
	scope, err := templateScope(ctx, loaded, given, in, apis, &out.Content)
	if err != nil {
		return err
	}
	renderer := engine.Engine{EnableDNS: in.EnableDNS, CustomTemplateFuncs: functionsFor(in, &out)}
	if into.Texts, err = renderer.RenderWithContext(ctx, loaded, scope); err != nil {
		return withoutValues(err, out.Given)
	}
	if err := checkSize(into.Texts); err != nil {
		return fmt.Errorf("%s: %w", j.Name, err)
	}
	into.Given, into.Values = out.Given.JSON(), out.Values.JSON()
	into.Random = out.Random
	into.Unrepeatable = out.Unrepeatable
	into.takeNotes(loaded.Name(), in.Switches)
	return nil
}

// apiVersions hands the chart's CRDs to the caller, and returns what templates see as .Capabilities.APIVersions.
//
// Helm installs crds/ before it asks the cluster what it serves. hull writes nothing before it has
// rendered, so it adds their APIs itself. See https://github.com/helm/helm/blob/v4.3.2/pkg/action/install.go#L329.
func (j job) apiVersions(loaded *helmchart.Chart, ask func(question) answer) []string {
	var crds []file
	for _, crd := range loaded.CRDObjects() {
		crds = append(crds, file{crd.Filename, string(crd.File.Data)})
	}
	var fromCRDs []string
	if len(crds) > 0 && !j.Input.SkipCRDs {
		fromCRDs = ask(question{CRDs: crds}).APIs
	}
	if j.Input.Offline { // helm template installs nothing, and assumes the built-in APIs.
		return slices.Concat(j.Input.Capabilities.APIVersions, common.DefaultVersionSet)
	}
	return slices.Concat(j.Input.Capabilities.APIVersions, fromCRDs)
}

// takeNotes moves the output of NOTES.txt from Texts to Notes.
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

// templateScope returns the dot that templates see, once the values have passed the schema.
// It stores the given and the merged values in content.
func templateScope(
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
