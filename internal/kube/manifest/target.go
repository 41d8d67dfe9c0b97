package manifest

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Target selects objects, as in kustomize's patches and Flux's ignore rules. Its names are regular expressions that must
// match the whole text. See anchorRegex in https://github.com/kubernetes-sigs/kustomize/blob/api/v0.21.2/api/types/selector.go.
type Target struct {
	names     map[string]*regexp.Regexp
	selectors map[string]labels.Selector
}

// selectorSections has the part of metadata that each selector looks at.
var selectorSections = map[string]string{"labelSelector": "labels", "annotationSelector": "annotations"}

// NewTarget returns a target that selects every object.
func NewTarget() Target { return Target{map[string]*regexp.Regexp{}, map[string]labels.Selector{}} }

// Add narrows the target by one of its fields as it was written. After an error the target must not be used.
func (t Target) Add(f document.Field) (err error) {
	section, isSelector := selectorSections[f.Key]
	isName := slices.Contains([]string{"group", "version", "kind", "namespace", "name"}, f.Key)
	switch {
	case !isName && !isSelector:
		err = fmt.Errorf("a target has no field %q", f.Key)
	case !f.Value.IsScalar():
		err = fmt.Errorf("the %s of a target must be one text", f.Key)
	case f.Value.Text == "":
	case isName:
		t.names[f.Key], err = regexp.Compile("^(?:" + f.Value.Text + ")$")
	default:
		t.selectors[section], err = labels.Parse(f.Value.Text)
	}
	return err
}

// IsEmpty reports whether nothing has narrowed the target.
func (t Target) IsEmpty() bool { return len(t.names)+len(t.selectors) == 0 }

// Selects reports whether the target is for an object. One that names no namespace counts as being in the given one.
func (t Target) Selects(o object.Object, namespace string) bool {
	group, version := object.SplitAPIVersion(o.APIVersion())
	texts := map[string]string{
		"group": group, "version": version, "kind": o.Kind(), "namespace": cmp.Or(o.Namespace(), namespace), "name": o.Name(),
	}
	for key, pattern := range t.names {
		if !pattern.MatchString(texts[key]) {
			return false
		}
	}
	for section, selector := range t.selectors {
		set := labels.Set{}
		for _, f := range o.Get("metadata", section).Entries() {
			set[f.Key] = f.Value.Text
		}
		if !selector.Matches(set) {
			return false
		}
	}
	return true
}
