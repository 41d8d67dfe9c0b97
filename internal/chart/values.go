package chart

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"strings"

	commonutil "helm.sh/helm/v4/pkg/chart/common/util"
	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/strvals"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
)

// fold merges overrides by Helm's rules, the last one strongest.
func fold(overrides []values.Override) (map[string]any, error) {
	merged := map[string]any{}
	for _, o := range overrides {
		var more map[string]any
		var err error
		switch {
		case o.Flag == values.File:
			// hull's own parser goes first: it has limits, and its errors have a line and quote nothing.
			if _, err := document.ParseYAML(o.Arg, []byte(o.Content), document.Options{Duplicate: func(error) {}}); err != nil {
				return nil, err
			}
			if more, err = loader.LoadValues(strings.NewReader(o.Content)); err != nil {
				return nil, fileFault(o, err)
			}
		case o.Flag == values.SetJSON && strings.HasPrefix(strings.TrimSpace(o.Arg), "{"):
			err = json.Unmarshal([]byte(o.Arg), &more)
		case o.Flag == values.SetJSON:
			err = strvals.ParseJSON(o.Arg, merged)
		case o.Flag == values.SetString:
			err = strvals.ParseIntoString(o.Arg, merged)
		case o.Flag == values.SetFile:
			err = strvals.ParseIntoFile(o.Arg, merged, func([]rune) (any, error) { return o.Content, nil })
		default:
			err = strvals.ParseInto(o.Arg, merged)
		}
		if err != nil { // Helm's own message quotes the value.
			key, _, _ := strings.Cut(o.Arg, "=")
			if key == o.Arg {
				return nil, fmt.Errorf("--%s takes KEY=VALUE, and one has no =", o.Flag)
			}
			if strings.Contains(err.Error(), "is greater than maximum supported index") {
				return nil, fmt.Errorf("--%s %s: a list index is at most %d", o.Flag, key, strvals.MaxIndex)
			}
			return nil, fmt.Errorf(`--%s %s: Helm cannot read this; a comma in a value is written \,`, o.Flag, key)
		}
		merged = loader.MergeMaps(merged, more)
	}
	return merged, nil
}

// fileFault prefers hull's own message, which has the line and quotes nothing.
func fileFault(o values.Override, err error) error {
	if _, own := values.Parse(o.Arg, []byte(o.Content)); own != nil {
		return own
	}
	return fmt.Errorf("%s: %w", o.Arg, err)
}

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
func (c *Chart) Values(overrides []values.Override) (merged *document.Node, defaults []*document.Node, err error) {
	loaded, given, err := c.prepare(Input{Inputs: release.Inputs{Overrides: overrides}})
	if err != nil {
		return nil, nil, err
	}
	coalesced, err := commonutil.CoalesceValues(loaded, given)
	if err != nil {
		return nil, nil, err
	}
	for _, file := range c.files {
		if file.Name == "values.yaml" { // Helm has read it already.
			defaults, _ = document.ParseYAML(path.Join(c.name, file.Name), file.Data, document.Options{Dialect: document.Kubectl, Duplicate: func(error) {}})
		}
	}
	merged, err = document.FromNative(coalesced)
	return merged, defaults, err
}
