package drift

import (
	"cmp"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
)

// PrefixWarnings warns of each pattern that matches no whole key of the objects, but is the start of one.
// Such a pattern, like spec.replica, is probably a mistake, and would otherwise select nothing in silence.
func (o Options) PrefixWarnings(objects []Views) (warnings []error) {
	covered, starts := map[string][]Views{}, diff.KeyStarts{}
	for _, v := range objects {
		patterns := o.patternsFor(v)
		for _, pattern := range patterns {
			covered[pattern] = append(covered[pattern], v)
		}
		if len(patterns) > 0 {
			starts.Add(document.NewList(v.Package.Node, v.State.Node, v.Running.Node))
		}
	}
	for _, pattern := range slices.Sorted(maps.Keys(covered)) {
		selects := func(patterns diff.Patterns) bool {
			return slices.ContainsFunc(covered[pattern], func(v Views) bool { return v.has(patterns) })
		}
		if warning := starts.Check(pattern, selects); warning != nil {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// patternsFor returns every pattern that applies to an object, whichever option it comes from.
func (o Options) patternsFor(v Views) diff.Patterns {
	id := v.Ref().ID()
	patterns := slices.Concat(o.Ignore.ignored(cmp.Or(v.Package, v.State, v.Ref().Object())), o.FailOn.Patterns(id), o.Only.Patterns(id))
	for _, entry := range o.Policy.covering(o.Owner, id) {
		patterns = append(patterns, entry.paths...)
	}
	return patterns
}

// has reports whether the patterns select anything in any view.
func (v Views) has(patterns diff.Patterns) bool {
	return slices.ContainsFunc([]object.Object{v.Package, v.State, v.Running}, func(o object.Object) bool {
		return patterns.Selects(o.Node, manifest.Matcher(v.Type))
	})
}
