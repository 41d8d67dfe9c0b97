package source

import (
	"context"
	"slices"
	"strings"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/pack"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
)

// Package returns the hull package behind a source, or nil for a chart.
func Package(src Source) *pack.Package {
	h, _ := src.(hullPackage)
	return h.p
}

// Values returns the merged values and, weakest first, the trees under the overrides that went into them. It renders nothing.
func Values(ctx context.Context, src Source, in release.Inputs) (merged *document.Node, defaults []*document.Node, err error) {
	if h, ok := src.(helmChart); ok {
		if in.Profile != "" {
			return nil, nil, h.lacks("profiles")
		}
		return h.Values(in.Overrides)
	}
	content, err := Package(src).Compose(ctx, pack.Choice{Profile: in.Profile, Environment: in.Environment, Overrides: in.Overrides})
	if err != nil {
		return nil, nil, err
	}
	return content.Values, content.Sources, nil
}

// Setting is one source's word on a key. Value is nil where it removes the key.
type Setting struct {
	At    string         `json:"at"`
	Value *document.Node `json:"value"`
}

// Trace returns each setting of a key, weakest first.
func Trace(key string, defaults []*document.Node, overrides []values.Override) ([]Setting, error) {
	settings := []Setting{}
	var sofar *document.Node
	for _, tree := range defaults {
		value, err := values.Find(tree, key)
		if err != nil {
			return nil, err
		}
		if sofar = values.MergeDefaults(sofar, tree); value != nil {
			// A pin is merged twice, and counts where it is stronger.
			setting := Setting{value.Position().String(), value}
			settings = append(slices.DeleteFunc(settings, func(old Setting) bool { return old.At == setting.At && document.Equal(old.Value, value) }), setting)
		}
	}
	for _, o := range overrides {
		before, _ := values.Find(sofar, key)
		next, err := values.Apply(sofar, []values.Override{o})
		if err != nil { // Only Helm can read it, and the merged value still shows its effect.
			continue
		}
		sofar = next
		if after, _ := values.Find(sofar, key); after == nil && before != nil {
			name, _, _ := strings.Cut(o.Arg, "=")
			settings = append(settings, Setting{At: "--" + o.Flag + " " + name})
		} else if after != before {
			settings = append(settings, Setting{values.WithoutValue(after.Position()).String(), after})
		}
	}
	return settings, nil
}
