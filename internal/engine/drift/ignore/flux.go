package ignore

import (
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
)

// readFlux reads one of Flux's ignore rules: https://github.com/fluxcd/pkg/blob/e2cfd1a2d1815a81b3e77ef750e6528282ccccd6/ssa/jsondiff
func (r *Rule) readFlux(written *document.Node) []error {
	target := manifest.NewTarget()
	for _, f := range written.Get("target").Entries() {
		if f.Value.IsZero() {
			continue
		}
		if err := target.Add(f); err != nil {
			return []error{fmt.Errorf("target.%s: %w", f.Key, err)}
		}
	}
	r.Selects = func(o object.Object) bool { return target.Selects(o, "") }
	paths := written.Get("paths")
	if slices.ContainsFunc(paths.Elements(), (*document.Node).IsZero) {
		r.IgnoresObject = true
		return nil
	}
	return r.addPointers(paths)
}
