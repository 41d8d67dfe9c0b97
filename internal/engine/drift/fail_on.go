package drift

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

// A pipeline that runs with a misspelt --fail-on would pass for ever. This file
// checks that each selector could match a change at all.

// FailOnError is a --fail-on selector that can match nothing, so that the check could never fail.
type FailOnError struct {
	Selector, Reason string
}

func (e *FailOnError) Error() string {
	return document.Printable(fmt.Sprintf("--fail-on %s matches nothing, so this check could never fail: %s", e.Selector, e.Reason))
}

// CheckFailOn refuses a selector that no change to these objects could match. It only
// warns of one that would be right for other objects, since one pipeline may serve many releases.
func (s Selectors) CheckFailOn(objects []Views) (warnings []error, err error) {
	for _, sel := range s {
		covered := sel.covered(objects)
		switch {
		case slices.ContainsFunc(covered, sel.canMatch):
		case len(covered) == 0 && sel.namesOneObject():
			return nil, &FailOnError{sel.String(), "there is no such object"}
		case sel.mayMatchElsewhere(len(covered) > 0):
			warnings = append(warnings, fmt.Errorf("--fail-on %s matches nothing here", document.Printable(sel.String())))
		case len(covered) == 0:
			return nil, &FailOnError{sel.String(), "no object here is of that kind, and none of Kubernetes' kinds fits"}
		default:
			const hint = "a path starts at the top, and *. stands for any depth"
			return nil, &FailOnError{sel.String(), "no object has such a field to compare; " + hint}
		}
	}
	return warnings, nil
}

// Witnesses returns the few objects that CheckFailOn's verdict depends on, so that the others need not stay in memory.
// For each selector, that is one object which it can match, or else one that it covers.
func (s Selectors) Witnesses(objects []Views) []Views {
	var witnesses []Views
	for _, sel := range s {
		if covered := sel.covered(objects); len(covered) > 0 {
			witnesses = append(witnesses, covered[max(slices.IndexFunc(covered, sel.canMatch), 0)])
		}
	}
	return witnesses
}

// covered returns the objects and the pods that the selector's kind and name apply to.
func (s selector) covered(objects []Views) []Views {
	return slices.DeleteFunc(withPods(objects), func(v Views) bool { return !s.covers(v.anyView().ID()) })
}

func (v Views) anyView() object.Object { return cmp.Or(v.Package, v.State, v.Running) }

func (s selector) namesOneObject() bool { return s.kind != "" && !strings.ContainsAny(s.name, "*?") }

// atAnyDepth reports whether the selector's path starts with "*.". A schema cannot rule such a path out.
func (s selector) atAnyDepth() bool { return strings.HasPrefix(s.path(), "*.") }

// canMatch reports whether the object has the selector's path, or could get it.
func (s selector) canMatch(v Views) bool {
	v.Type = cmp.Or(v.Type, schema.Builtin(v.anyView().APIVersion(), v.anyView().Kind()))
	if s.atAnyDepth() {
		return v.has(diff.Patterns{s.path()})
	}
	return s.fits(v.Type)
}

// mayMatchElsewhere reports whether a selector that matches nothing here could match in another release.
func (s selector) mayMatchElsewhere(coversObjectsHere bool) bool {
	if coversObjectsHere && s.atAnyDepth() {
		return true
	}
	// The objects of the kind that it names have no such field, and neither will those of other releases.
	if coversObjectsHere && s.kind != "" {
		return false
	}
	return s.fitsBuiltin()
}

// fitsBuiltin reports whether the selector fits one of Kubernetes' own kinds.
func (s selector) fitsBuiltin() bool {
	return slices.ContainsFunc(schema.BuiltinAPIs(), func(api string) bool {
		apiVersion, kind := path.Split(api)
		t := schema.Builtin(strings.TrimSuffix(apiVersion, "/"), kind)
		if t == nil {
			return false
		}
		return s.coversKind(kind) && s.fits(t)
	})
}

// patternSteps splits a pattern into keys and subscripts.
var patternSteps = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`) })

// fits reports whether a schema has a place for the selector's path.
func (s selector) fits(t *schema.Type) bool {
	for i, step := range patternSteps().FindAllString(s.path(), -1) {
		_, err := strconv.Atoi(step)
		isItem := step[0] == '[' || err == nil
		mayBeItem := isItem || step == "*"
		switch {
		case i == 0 && step == "status": // The status is never compared.
			return false
		case t.Kind() == schema.Any, t.Kind() == schema.Map: // A map's keys may hold dots, so the rest may be one key.
			return true
		case t.Kind() == schema.List && mayBeItem:
			t = t.Item()
		case t.Kind() != schema.Struct || isItem:
			return false
		case strings.Contains(step, "*"):
			return true
		case t.Prunes(step):
			return false
		default:
			t = t.Field(step)
		}
	}
	return true
}
