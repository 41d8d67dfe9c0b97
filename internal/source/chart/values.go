package chart

import (
	"context"
	"errors"
	"path"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/values"
)

// validateOffline checks the values against each chart's schema with hull's
// validator. Helm's follows $ref to files and URLs, which an untrusted chart must not be able to do.
// See https://github.com/helm/helm/blob/v4.3.2/pkg/chart/common/util/jsonschema.go#L141.
func validateOffline(ctx context.Context, c *helmchart.Chart, merged *document.Node) error {
	var errs []error
	if c.Schema != nil {
		errs = append(errs, values.Validate(ctx, merged, path.Join(c.ChartFullPath(), "values.schema.json"), c.Schema))
	}
	for _, sub := range c.Dependencies() {
		if own := merged.Get(sub.Name()); own.Is(document.Map) {
			errs = append(errs, validateOffline(ctx, sub, own))
		}
	}
	return errors.Join(errs...)
}

// Values returns the merged values, and the chart's own values.yaml with its lines.
func (c *Chart) Values(_ context.Context, in source.Input) (merged *document.Node, defaults []*document.Node, err error) {
	loaded, given, err := c.prepare(in.Inputs)
	if err != nil {
		return nil, nil, err
	}
	coalesced, err := commonutil.CoalesceValues(loaded, given)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range c.files {
		if file.Name == "values.yaml" { // Helm has parsed it already, so it has no error.
			defaults, _ = document.ParseYAML(path.Join(c.name, file.Name), file.Data,
				document.Options{Dialect: document.Kubectl, Duplicate: func(error) {}})
		}
	}
	merged, err = document.FromNative(coalesced)
	return merged, defaults, err
}
