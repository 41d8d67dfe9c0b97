package ready

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// guess judges a custom resource that has no rule. It is ready unless its status says otherwise, since many kinds never get one.
func guess(o object.Object) (State, string) {
	current := withCurrentStatus(o)
	signs := signsOf(current)
	switch {
	case slices.Contains(signs, Failed):
		return Failed, ownMessage(current)
	case slices.Contains(signs, Progressing):
		return Progressing, ownMessage(current)
	case awaitsReport(o):
		return Progressing, unseen(o)
	}
	return Ready, ""
}

// signsOf returns what each condition and each summary in an object's status says.
func signsOf(o object.Object) (signs []State) {
	for _, c := range conditionsOf(o) {
		signs = append(signs, stateByCondition(c))
	}
	for _, s := range summariesOf(o) {
		signs = append(signs, s.state)
	}
	return signs
}

// awaitsReport reports whether the controller has yet to say how the present generation is doing. Many conditions
// are written once and keep their generation, so an old one matters only if nothing newer stands in for it.
func awaitsReport(o object.Object) bool {
	all, current := conditionsOf(o), conditionsOf(withoutOldConditions(o))
	allAreOld := len(all) > 0 && len(current) == 0
	if allAreOld || isOld(o.Get("status"), o) {
		return true
	}
	isReported := func(kind string) bool {
		return slices.ContainsFunc(current, func(c *document.Node) bool { return c.GetText("type") == kind })
	}
	if isReported("Ready") {
		return false
	}
	return slices.ContainsFunc(all, func(c *document.Node) bool {
		return slices.Contains(goodConditions, c.GetText("type")) && !isReported(c.GetText("type"))
	})
}
