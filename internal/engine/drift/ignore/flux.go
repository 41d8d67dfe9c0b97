package ignore

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// readFlux reads one of Flux's ignore rules: https://github.com/fluxcd/pkg/blob/e2cfd1a2d1815a81b3e77ef750e6528282ccccd6/ssa/jsondiff
func (r *Rule) readFlux(written *document.Node) []error {
	var conditions []condition
	for _, f := range written.Get("target").Entries() {
		if f.Value.IsZero() {
			continue
		}
		c, err := conditionOf(f.Key, f.Value.Text)
		if err != nil {
			return []error{fmt.Errorf("target.%s: %w", f.Key, err)}
		}
		conditions = append(conditions, c)
	}
	r.Selects = func(o object.Object) bool {
		return !slices.ContainsFunc(conditions, func(holds condition) bool { return !holds(o) })
	}
	paths := written.Get("paths")
	if slices.ContainsFunc(paths.Elements(), (*document.Node).IsZero) {
		r.IgnoresObject = true
		return nil
	}
	return r.addPointers(paths)
}

// A condition is one key of a rule's target.
type condition func(object.Object) bool

// targetTexts has the keys of a target that hold a regular expression, and what each is matched with.
var targetTexts = map[string]func(object.Object) string{
	"group":     func(o object.Object) string { return o.ID().Group },
	"version":   func(o object.Object) string { return path.Base(o.APIVersion()) },
	"kind":      object.Object.Kind,
	"name":      object.Object.Name,
	"namespace": object.Object.Namespace,
}

// targetSelectors has the keys that hold a label selector, and the part of the metadata that each is for.
var targetSelectors = map[string]string{"labelSelector": "labels", "annotationSelector": "annotations"}

func conditionOf(key, text string) (condition, error) {
	if textOf, known := targetTexts[key]; known {
		whole, err := regexp.Compile("^(?:" + text + ")$")
		return func(o object.Object) bool { return whole.MatchString(textOf(o)) }, err
	}
	section, known := targetSelectors[key]
	if !known {
		return nil, errors.New("hull does not know this key")
	}
	selector, err := labels.Parse(text)
	return func(o object.Object) bool {
		set := labels.Set{}
		for _, f := range o.Get("metadata", section).Entries() {
			set[f.Key] = f.Value.Text
		}
		return selector.Matches(set)
	}, err
}
