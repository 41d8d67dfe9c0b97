package chart

import (
	"cmp"
	"text/template"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source"
	"hull.dev/hull/internal/source/bounded"
)

// functionsFor returns what hull puts in place of Helm's own template functions.
func functionsFor(in source.Input, out *source.Rendered) template.FuncMap {
	functions := bounded.Functions()
	if in.Lookup != nil {
		functions["lookup"] = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
			found, err := in.Lookup(apiVersion, kind, namespace, name)
			return cmp.Or(found, document.NewMap()).Native().(map[string]any), err
		}
	}
	if in.Skew != 0 {
		skewFunctions(functions, in.Skew)
	}
	if in.Fixed {
		fixRandom(functions)
	} else {
		recordRandom(functions, in.Replay, out)
	}
	return functions
}
