package chart

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/values"
)

// helm upgrade --reuse-values stores the values of the revision before as the chart's own defaults:
// https://github.com/helm/helm/blob/v4.3.2/pkg/action/upgrade.go#L619-L626
// Each of the user's values would then seem only to repeat a default. This file takes them out again.

// UndoReuse puts back the defaults of the revision before, at the keys that the user gave that one.
// It reports whether this record had all those values as its defaults, and changes nothing otherwise.
func (r *Recorded) UndoReuse(before *Recorded) bool {
	defaults, theirs := treeOf(r.chart.Values), treeOf(before.chart.Values)
	reused := false
	for _, given := range before.givenValues() {
		if !document.Equal(defaults.Get(given.Keys...), given.Value) {
			return false
		}
		defaults = defaults.WithAt(given.Keys, theirs.Get(given.Keys...))
		reused = true
	}
	if reused {
		r.chart.Values, _ = defaults.Native().(map[string]any)
	}
	return reused
}

// RepeatedDefaults returns the keys at which the user's value and the recorded default are the same.
func (r *Recorded) RepeatedDefaults() (keys []string) {
	defaults := treeOf(r.chart.Values)
	for _, given := range r.givenValues() {
		if document.Equal(defaults.Get(given.Keys...), given.Value) {
			keys = append(keys, given.Key())
		}
	}
	return keys
}

// givenValues leaves out the nulls and the empty maps, which leave no trace in merged values.
func (r *Recorded) givenValues() []values.Entry {
	return slices.DeleteFunc(values.Leaves(treeOf(r.given)), func(e values.Entry) bool {
		return e.Value.Is(document.Null) || e.Value.Is(document.Map)
	})
}

func treeOf(native map[string]any) *document.Node {
	tree, _ := document.FromNative(native) // It was read from JSON.
	return tree
}
