package source

import (
	"context"
	"fmt"
	"strings"

	"hull.dev/hull/internal/chart"
	"hull.dev/hull/internal/pack"
)

type helmChart struct {
	*chart.Chart
}

func (h helmChart) ReleaseName() string {
	return strings.ToLower(strings.NewReplacer(".", "-", "_", "-").Replace(h.Package().Name))
}

func (h helmChart) Environment(name string) (pack.Environment, error) {
	if name != "" {
		return pack.Environment{}, h.lacks("environments")
	}
	return pack.Environment{}, nil
}

func (h helmChart) lacks(what string) error {
	return fmt.Errorf("%s is a Helm chart, and has no %s; pass a file of values with -f", h.Package().Name, what)
}

func (h helmChart) Render(ctx context.Context, in Input) (*Rendered, error) {
	if in.Profile != "" {
		return nil, h.lacks("profiles")
	}
	if in.Regenerate != nil {
		return nil, fmt.Errorf("%s is a Helm chart, and hull keeps no generated values for one: its templates decide when to draw anew", h.Package().Name)
	}
	content, templates, err := h.Chart.Render(ctx, chart.Input{
		Name: in.Name, Namespace: in.Namespace, Inputs: in.Inputs, Capabilities: in.Capabilities,
		Offline: in.Offline, Lookup: in.Lookup, Trusted: in.Trusted, Skew: in.skew,
	})
	return &Rendered{Content: content, Templates: templates}, err
}
