package chart

import (
	"cmp"
	"context"
	"text/template"
	"time"

	"hull.dev/hull/internal/document"
)

// functionsFor returns what hull puts in place of Helm's own template functions.
func functionsFor(ctx context.Context, in Input) template.FuncMap {
	functions := boundedFunctions(ctx)
	if in.Lookup != nil {
		functions["lookup"] = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			found, err := in.Lookup(apiVersion, kind, namespace, name)
			return cmp.Or(found, document.NewMap()).Native().(map[string]any), err
		}
	}
	if in.Skew != 0 {
		const everyDigit = 400*24*time.Hour + time.Hour + time.Minute + time.Second
		functions["now"] = func() time.Time { return time.Now().Add(time.Duration(in.Skew) * everyDigit) }
		functions["randInt"] = func(low, high int) int { return map[bool]int{false: low, true: high - 1}[in.Skew > 0] }
	}
	return functions
}
