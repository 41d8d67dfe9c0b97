package chart

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/release/helm"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// Render runs the chart's templates.
func (c *Chart) Render(ctx context.Context, in source.Input) (*source.Rendered, error) {
	out, files, err := c.run(ctx, in)
	if err := cmp.Or(files.badCRD, err); err != nil {
		return nil, err
	}
	var rendered []helm.Document
	for _, name := range slices.Sorted(maps.Keys(files.texts)) {
		documents, err := c.parse(c.parsedOutput, name, helm.Assemble(files.texts[name]), out.Templates)
		if err != nil {
			return nil, err
		}
		rendered = append(rendered, documents...)
	}
	helm.Sort(rendered, &out.Content)
	dropDuplicates(out, in.Namespace)
	if in.Fixed && c.parsedOutput == nil {
		out.Digest = c.digest()
	}
	return out, nil
}

func (c *Chart) digest() string {
	hash := sha256.New()
	for _, file := range c.files {
		fmt.Fprintf(hash, "%q %x\n", file.Name, sha256.Sum256(file.Data))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// output is the text that a chart renders, by Helm's names for its files.
type output struct {
	texts map[string]string
	crds  []file
	// badCRD is the first error from parsing crds. Such a chart cannot be installed, but can still be printed.
	badCRD error
}

// run runs the templates, and leaves their output unparsed. The Rendered has all but the objects and hooks.
func (c *Chart) run(ctx context.Context, in source.Input) (*source.Rendered, output, error) {
	var files output
	if in.Regenerate != nil {
		const reason = "its templates decide when to generate new ones"
		return nil, files, fmt.Errorf("%s is a Helm chart, and hull keeps no generated values for one: %s", c.metadata.Name, reason)
	}
	out := &source.Rendered{Content: release.Content{Inputs: in.Inputs}, Templates: map[object.ID]string{}}
	done, err := runner.run(ctx, c.jobFor(in), func(q question) answer {
		if q.CRDs == nil {
			return lookUp(in, q.Ref)
		}
		files.crds = q.CRDs
		for _, crd := range q.CRDs {
			documents, err := c.parse(c.parsedCRDs, crd.Name, crd.Text, out.Templates)
			files.badCRD = cmp.Or(files.badCRD, err)
			out.CRDs = append(out.CRDs, helm.ObjectsOf(documents)...)
		}
		out.CRDs = object.Distinct(out.CRDs)
		return answer{APIs: apisOf(out.CRDs)}
	})
	switch {
	case err != nil:
		return nil, files, fmt.Errorf("%s: %w", c.name, err)
	case done.Missing != nil:
		return nil, files, done.Missing
	case done.Err != "":
		return nil, files, errors.New(done.Err)
	}
	files.texts = done.Texts
	out.Notes = done.Notes
	out.Random = done.Random
	out.Unrepeatable = done.Unrepeatable
	if out.Given, err = document.FromJSON(done.Given); err != nil {
		return nil, files, err
	}
	out.Values, err = document.FromJSON(done.Values)
	return out, files, err
}

func lookUp(in source.Input, ref object.Ref) answer {
	found, err := in.Lookup(ref.APIVersion, ref.Kind, ref.Namespace, ref.Name)
	if err != nil {
		return answer{Err: err.Error()}
	}
	return answer{Found: cmp.Or(found, document.NewMap()).JSON()}
}

// apisOf returns the entries that CRDs add to .Capabilities.APIVersions: GROUP/VERSION and GROUP/VERSION/KIND.
func apisOf(crds []object.Object) (apis []string) {
	for _, crd := range crds {
		for _, v := range crd.Get("spec", "versions").Elements() {
			if kind := object.Defines(crd); v.Get("served").IsTrue() {
				apis = append(apis, path.Join(kind.Group, v.GetText("name")), path.Join(kind.Group, v.GetText("name"), kind.Kind))
			}
		}
	}
	return apis
}

// dropDuplicates keeps only the last definition of an object, such as one that a chart and
// its subchart both have. That is the one that would win if they were applied in turn.
func dropDuplicates(out *source.Rendered, namespace string) {
	placed := func(o object.Object) object.ID {
		id := o.ID()
		id.Namespace = cmp.Or(id.Namespace, namespace)
		return id
	}
	last := map[object.ID]object.Object{}
	for _, o := range out.Objects {
		last[placed(o)] = o
	}
	out.Objects = slices.DeleteFunc(out.Objects, func(o object.Object) bool {
		later := last[placed(o)]
		if later.Node != o.Node {
			warning := document.Errorf(o.Position(), "%s is also defined at %s, and that later definition is used",
				o.ID(), later.Position())
			out.Warnings = append(out.Warnings, warning)
		}
		return later.Node != o.Node
	})
}

// prepare returns the chart with only the subcharts that the values enable, and the merged overrides.
func (c *Chart) prepare(in release.Inputs, edits ...values.Entry) (*helmchart.Chart, map[string]any, error) {
	loaded, err := c.load()
	if err != nil {
		return nil, nil, err
	}
	if in.Profile != "" {
		return nil, nil, lacks(loaded.Name(), "profiles")
	}
	for _, wanted := range loaded.Metadata.Dependencies {
		if !slices.ContainsFunc(loaded.Dependencies(), func(sub *helmchart.Chart) bool { return sub.Name() == wanted.Name }) {
			return nil, nil, &MissingDependencyError{c.name, wanted.Name}
		}
	}
	given, err := mergeOverrides(in.Overrides)
	if err == nil {
		applyEdits(given, edits)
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

// parse reads the output of one file, and notes that file in templates for each of its objects.
// name is Helm's name for the file, which starts with that of the chart. memo may be nil.
func (c *Chart) parse(memo *parsedFiles, name, text string, templates map[object.ID]string) ([]helm.Document, error) {
	_, inChart, _ := strings.Cut(name, "/")
	documents, err := cmp.Or(memo, &parsedFiles{}).Get(file{name, text}, func() ([]helm.Document, error) {
		return helm.ParseDocuments(path.Join(c.name, inChart), text)
	})
	for _, o := range helm.ObjectsOf(documents) {
		templates[o.ID()] = inChart
	}
	return documents, err
}
