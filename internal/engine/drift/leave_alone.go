package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
)

// This file tells a write which running values it must not change: those that are
// ignored, those that --only does not select, and those that the policy accepts.

// Leaves reports whether a write must leave the running value at path alone, because it is ignored.
func (e *Examination) Leaves(path diff.Path) bool { return e.isIgnored(diff.Change{Path: path}) }

func (e *Examination) isIgnored(c diff.Change) bool {
	return e.ignored.MatchChange(c) || isRestart(c.Path)
}

// isTolerated reports whether a difference stays because it was not selected, or because
// the policy accepts it. A field that the package changes is written whatever the policy says.
func (e *Examination) isTolerated(c diff.Change) bool {
	if !e.selected(c) {
		return true
	}
	if e.entryFor(c) == nil || !e.previousState.Exists() {
		return false
	}
	whole := e.wholeField(c.Path)
	_, previous := manifest.Locate(whole, e.state.Node, e.previousState.Node, e.Type)
	return document.Equal(previous, whole.InOld(e.state.Node))
}

// WithValuesLeftAlone returns the normalized state with the running value in each
// field that a write must leave alone. It reports whether there was such a field.
func (e *Examination) WithValuesLeftAlone() (object.Object, bool) {
	if !e.Running.Exists() {
		return e.state, false
	}
	leftAlone := slices.DeleteFunc(e.differences(), func(c diff.Change) bool { return !e.isIgnored(c) && !e.isTolerated(c) })
	return object.Object{Node: diff.Patch(e.state.Node, leftAlone)}, len(leftAlone) > 0
}

// LeavesMissing reports whether an object that is missing must be left missing.
func (e *Examination) LeavesMissing() bool {
	return e.ignoresAbsence() || e.AcceptsAbsence() != nil
}

// ignoresAbsence reports whether the whole object is ignored, or is not selected.
func (e *Examination) ignoresAbsence() bool {
	if len(e.options.Only) > 0 && !e.options.Only.Covers(e.Ref()) {
		return true
	}
	return e.options.Ignore.Patterns(e.Ref().ID()).Match(nil) || optsOut(e.State)
}
