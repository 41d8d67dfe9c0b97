package chart

import (
	"cmp"
	"text/template"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
)

// functionsFor returns what hull puts in place of Helm's own template functions.
func functionsFor(in source.Input, out *source.Rendered) template.FuncMap {
	functions := boundedFunctions()
	if in.Lookup != nil {
		functions["lookup"] = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			found, err := in.Lookup(apiVersion, kind, namespace, name)
			return cmp.Or(found, document.NewMap()).Native().(map[string]any), err
		}
	}
	if in.Skew != 0 {
		const everyDigit = 400*24*time.Hour + time.Hour + time.Minute + time.Second
		functions["now"] = func() time.Time { return time.Now().Add(time.Duration(in.Skew) * everyDigit) }
		functions["randInt"] = func(low, high int) int {
			if in.Skew < 0 {
				return low
			}
			return high - 1
		}
	}
	if in.Fixed {
		fixChance(functions)
	} else {
		watchChance(functions, in.Replay, out)
	}
	return functions
}
