package drift

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/object"
)

// ignoreAnnotation lists the paths of its object whose running values are left alone.
const ignoreAnnotation = "hull.dev/ignore-drift"

// Selectors are path patterns, each for every object or for those behind a "Kind/name:".
type Selectors []selector

type selector struct {
	// object is a glob over "Kind/name", or empty.
	object, pattern string
}

// ParseSelectors reads comma-separated lists of selectors.
func ParseSelectors(lists ...string) (Selectors, error) {
	patterns, err := diff.ParsePatterns(lists...)
	if err != nil || len(patterns) == 0 {
		return nil, err
	}
	// A name may hold colons, as in ClusterRole/system:view.
	scoped := regexp.MustCompile(`^([A-Za-z][A-Za-z0-9]*/[^\[\\]+):(.*)$`)
	selectors := make(Selectors, len(patterns))
	for i, pattern := range patterns {
		selectors[i] = selector{pattern: pattern}
		if parts := scoped.FindStringSubmatch(pattern); parts != nil {
			selectors[i] = selector{object: strings.ToLower(parts[1]), pattern: strings.TrimSpace(parts[2])}
		}
		if selectors[i].pattern == "" {
			return nil, fmt.Errorf("%q names no path; for every field, write %s*", pattern, pattern)
		}
	}
	return selectors, nil
}

// Strings returns the selectors as ParseSelectors reads them.
func (s Selectors) Strings() []string {
	var texts []string
	for _, sel := range s {
		texts = append(texts, strings.TrimPrefix(sel.object+":", ":")+sel.pattern)
	}
	return texts
}

// Patterns returns the patterns that apply to an object.
func (s Selectors) Patterns(id object.ID) diff.Patterns {
	var patterns diff.Patterns
	for _, sel := range s {
		if matches, _ := path.Match(sel.object, strings.ToLower(id.Kind+"/"+id.Name)); matches || sel.object == "" {
			patterns = append(patterns, sel.pattern)
		}
	}
	return patterns
}

// ignored adds the patterns of the manifest's own annotation. The running
// object's never count, or an edit could hide itself.
func (s Selectors) ignored(o object.Object) diff.Patterns {
	// CheckAnnotation has refused a broken one before it was applied.
	annotated, _ := annotatedPatterns(o)
	return slices.Concat(s.Patterns(o.ID()), annotated)
}

func annotatedPatterns(o object.Object) (diff.Patterns, error) {
	return diff.ParsePatterns(slices.Collect(strings.Lines(o.Annotation(ignoreAnnotation)))...)
}

// CheckAnnotation refuses a manifest whose ignore annotation does not parse.
func CheckAnnotation(o object.Object) error {
	if _, err := annotatedPatterns(o); err != nil {
		return document.Errorf(o.Get("metadata", "annotations", ignoreAnnotation).Position(), "%s: %w", ignoreAnnotation, err)
	}
	return nil
}
