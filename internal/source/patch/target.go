package patch

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// target selects objects. As in kustomize, its names are regular expressions that must match the whole text.
// See anchorRegex in https://github.com/kubernetes-sigs/kustomize/blob/api/v0.21.2/api/types/selector.go.
type target struct {
	names     map[string]*regexp.Regexp
	selectors map[string]labels.Selector
	// written is the target as the user wrote it, for messages.
	written *document.Node
}

// selectorSections has the part of metadata that each selector looks at.
var selectorSections = map[string]string{"labelSelector": "labels", "annotationSelector": "annotations"}

// targetOf returns the target of a strategic merge that names its own object.
func targetOf(o object.Object) *document.Node {
	return object.Object{}.SetText(o.Kind(), "kind").SetText(regexp.QuoteMeta(o.Name()), "name").
		SetText(o.Namespace(), "namespace").SetText(regexp.QuoteMeta(o.ID().Group), "group").Node
}

func parseTarget(written *document.Node) (t target, err error) {
	t = target{map[string]*regexp.Regexp{}, map[string]labels.Selector{}, written}
	for _, f := range written.Entries() {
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
		if err != nil {
			return t, err
		}
	}
	if len(t.names)+len(t.selectors) == 0 {
		return t, errors.New("the target is empty; for every object, write name: .*")
	}
	return t, nil
}

func (t target) String() string { return "object like " + t.written.String() }

func (t target) selects(o object.Object, namespace string) bool {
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
