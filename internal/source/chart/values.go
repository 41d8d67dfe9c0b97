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
// validator. Helm's follows references to files and to the network.
func validateOffline(ctx context.Context, c *helmchart.Chart, merged *document.Node) error {
	var faults []error
	if c.Schema != nil {
		faults = append(faults, values.Validate(ctx, merged, path.Join(c.ChartFullPath(), "values.schema.json"), c.Schema))
	}
	for _, sub := range c.Dependencies() {
		if own := merged.Get(sub.Name()); own.Is(document.Map) {
			faults = append(faults, validateOffline(ctx, sub, own))
		}
	}
	return errors.Join(faults...)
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
		if file.Name == "values.yaml" { // Helm has read it already.
			defaults, _ = document.ParseYAML(path.Join(c.name, file.Name), file.Data,
				document.Options{Dialect: document.Kubectl, Duplicate: func(error) {}})
		}
	}
	merged, err = document.FromNative(coalesced)
	return merged, defaults, err
}
