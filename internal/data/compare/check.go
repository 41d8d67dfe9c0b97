package compare

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Check returns the report's warnings, and warns of each option that had no effect on it.
// That matters because a misspelt --fail-on would let every change pass.
// It returns an error for a --fail-on that is certainly misspelt.
func (o Options) Check(report Report) (warnings []error, err error) {
	var documents []*document.Node
	for _, section := range report.Sections {
		for _, warning := range section.Warnings {
			if name := section.Name(); name != "" {
				warning = fmt.Errorf("%s: %w", name, warning)
			}
			warnings = append(warnings, warning)
		}
		documents = append(documents, section.Old, section.New)
	}
	if len(documents) == 0 {
		return warnings, nil
	}
	// kubectl diff hands over only a few objects, while the options are meant for all. So an unused key is normal there.
	for _, field := range o.Key {
		if !report.FromKubectl && !slices.ContainsFunc(documents, Fields{field}.fitsAList) {
			warnings = append(warnings, fmt.Errorf("--key %s has no effect, because no list item has that field", field))
		}
	}
	warnings = append(warnings, o.prefixWarnings(documents)...)
	failOnWarnings, err := o.checkFailOn(report, documents)
	return append(warnings, failOnWarnings...), err
}

// checkFailOn explains each --fail-on pattern that selects nothing in the documents.
func (o Options) checkFailOn(report Report, documents []*document.Node) (warnings []error, err error) {
	onlyPatternHit := report.MatchesFailOn() && len(o.FailOn) == 1
	for _, pattern := range o.FailOn {
		anywhere := "*." + diff.Spellings(pattern)[0]
		mayBeForOtherObjects := report.FromKubectl && strings.HasPrefix(pattern, "*.")
		switch {
		case o.onlyIgnored(pattern, documents):
			warnings = append(warnings, fmt.Errorf("--fail-on %s matches only paths that --ignore leaves out", pattern))
		case onlyPatternHit, o.selects(pattern, documents, diff.Patterns.CutBracketed): // The pattern works.
		case o.selects(pattern, documents, diff.Patterns.Cut): // It would work in hull drift, which spells an index as .0.
			return warnings, fmt.Errorf(
				"--fail-on %s matches nothing, so this check could never fail: write a list's item as [0], [name=web] or [*]", pattern)
		case o.selects(anywhere, documents, diff.Patterns.CutBracketed):
			warnings = append(warnings,
				fmt.Errorf("--fail-on %s matches nothing at the top level; use %s to match at any depth", pattern, anywhere))
		case !mayBeForOtherObjects:
			warnings = append(warnings, fmt.Errorf("--fail-on %s matches nothing on either side", pattern))
		}
	}
	return warnings, nil
}

// prefixWarnings names each pattern that matches no whole key, but is the start of one.
func (o Options) prefixWarnings(documents []*document.Node) (warnings []error) {
	patterns := slices.Concat(o.Ignore, o.FailOn)
	if len(patterns) == 0 {
		return nil
	}
	starts := diff.KeyStarts{}
	starts.Add(document.NewList(documents...))
	selects := func(some diff.Patterns) bool {
		return slices.ContainsFunc(some, func(one string) bool { return o.selects(one, documents, diff.Patterns.CutBracketed) })
	}
	for _, pattern := range patterns {
		if warning := starts.Check(pattern, selects); warning != nil {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

// onlyIgnored reports whether a pattern selects something, and --ignore removes all of that.
func (o Options) onlyIgnored(pattern string, documents []*document.Node) bool {
	if len(o.Ignore) == 0 || !o.selects(pattern, documents, diff.Patterns.CutBracketed) {
		return false
	}
	var rests []*document.Node
	for _, root := range documents {
		match := (&pairer{Options: o, kubernetes: object.Is(root)}).pair
		if rest, anyLeft := o.Ignore.CutBracketed(diff.Change{New: root}, match); anyLeft {
			rests = append(rests, rest.New)
		}
	}
	return !o.selects(pattern, rests, diff.Patterns.CutBracketed)
}

// fitsAList reports whether any list in a document has an item with one of the fields.
func (f Fields) fitsAList(root *document.Node) bool {
	for n := range root.All() {
		if len(f.in(n.Items)) > 0 {
			return true
		}
	}
	return false
}

// cutFunc is [diff.Patterns.Cut] or [diff.Patterns.CutBracketed].
type cutFunc func(diff.Patterns, diff.Change, diff.Matcher) (diff.Change, bool)

// selects reports whether a pattern selects anything in the documents, each taken alone or as an item of a List.
func (o Options) selects(pattern string, documents []*document.Node, cut cutFunc) bool {
	return slices.ContainsFunc(documents, func(root *document.Node) bool {
		match := (&pairer{Options: o, kubernetes: object.Is(root)}).pair
		asItem := diff.Change{Path: diff.Path{diff.Field("items"), diff.Item(diff.Pair{})}, New: root}
		return slices.ContainsFunc([]diff.Change{{New: root}, asItem}, func(whole diff.Change) bool {
			rest, anyLeft := cut(diff.Patterns{pattern}, whole, match)
			return !anyLeft || rest.New != root
		})
	})
}
