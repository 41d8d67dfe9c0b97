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

// GateError is a gate that can never close.
type GateError struct {
	Gate, Reason string
}

func (e *GateError) Error() string {
	return document.Printable(fmt.Sprintf("the gate %s can never close: %s", e.Gate, e.Reason))
}

// CheckGate refuses a selector that no change to these objects could meet. It
// warns of one that is right for other objects only, since one pipeline may serve many releases.
func (s Selectors) CheckGate(objects []Views) (warnings []error, err error) {
	for _, sel := range s {
		covered := slices.DeleteFunc(slices.Clone(objects), func(v Views) bool { return !sel.covers(v.subject().ID()) })
		switch {
		case slices.ContainsFunc(covered, sel.canClose):
		case len(covered) == 0 && sel.kind != "" && !strings.ContainsAny(sel.name, "*?"):
			return nil, &GateError{sel.String(), "there is no such object"}
		case strings.HasPrefix(sel.path(), "*.") && len(covered) > 0, sel.fitsBuiltin() &&
			(sel.kind == "" || len(covered) == 0):
			warnings = append(warnings, fmt.Errorf("the gate %s selects nothing here", document.Printable(sel.String())))
		case len(covered) == 0:
			return nil, &GateError{sel.String(), "no object here is of that kind, and none of Kubernetes' kinds fits"}
		default:
			return nil, &GateError{sel.String(), "no object has such a field to compare; a path starts at the top, and *. stands for any depth"}
		}
	}
	return warnings, nil
}

// Witnesses returns the few of the objects that CheckGate's verdict depends on, so that the others need not be kept.
func (s Selectors) Witnesses(objects []Views) []Views {
	var witnesses []Views
	for _, sel := range s {
		covered := slices.DeleteFunc(slices.Clone(objects), func(v Views) bool { return !sel.covers(v.subject().ID()) })
		if len(covered) > 0 {
			witnesses = append(witnesses, covered[max(slices.IndexFunc(covered, sel.canClose), 0)])
		}
	}
	return witnesses
}

func (v Views) subject() object.Object { return cmp.Or(v.Package, v.State, v.Running) }

func (s selector) canClose(v Views) bool {
	v.Type = cmp.Or(v.Type, schema.Builtin(v.subject().APIVersion(), v.subject().Kind()))
	if !strings.HasPrefix(s.path(), "*.") {
		return s.fits(v.Type)
	}
	return v.has(diff.Patterns{s.path()})
}

func (s selector) fitsBuiltin() bool {
	return slices.ContainsFunc(schema.BuiltinAPIs(), func(api string) bool {
		apiVersion, kind := path.Split(api)
		t := schema.Builtin(strings.TrimSuffix(apiVersion, "/"), kind)
		return t != nil && s.coversKind(kind) && s.fits(t)
	})
}

var patternSteps = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[[^\]]*\]|[^.\[]+`) })

// fits reports whether the schema has a place for the pattern. Status is never compared.
func (s selector) fits(t *schema.Type) bool {
	for i, step := range patternSteps().FindAllString(s.path(), -1) {
		_, err := strconv.Atoi(step)
		switch item := step[0] == '[' || err == nil; {
		case i == 0 && step == "status":
			return false
		case t.Kind() == schema.Any || t.Kind() == schema.Map: // A map's keys may hold dots.
			return true
		case t.Kind() == schema.List && (item || step == "*"):
			t = t.Item()
		case t.Kind() != schema.Struct || item:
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

// Among returns the selectors that cover one of the objects.
func (s Selectors) Among(ids []object.ID) Selectors {
	return slices.DeleteFunc(slices.Clone(s), func(sel selector) bool { return !slices.ContainsFunc(ids, sel.covers) })
}
