package deploy

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
	"hull.dev/hull/internal/values"
)

// This file compares a new render with the deployed one, to tell whether an upgrade needs a revision.

func sameRender(a, b release.Content) bool {
	sameHooks := slices.EqualFunc(a.Hooks, b.Hooks, sameHook) && slices.EqualFunc(a.Tests, b.Tests, sameHook)
	if !sameHooks || a.Notes != b.Notes {
		return false
	}
	return sameObjects(a.Objects, b.Objects)
}

// sameObjects ignores their order.
func sameObjects(a, b []object.Object) bool {
	others := object.Index(b)
	differs := func(o object.Object) bool { return !document.Equal(o.Node, others[o.ID()].Node) }
	return len(a) == len(b) && !slices.ContainsFunc(a, differs)
}

func sameHook(a, b release.Hook) bool {
	sameTurn := slices.Equal(a.Phases, b.Phases) && a.Weight == b.Weight
	sameEnd := slices.Equal(a.DeletePolicies, b.DeletePolicies) && a.TimeoutSeconds == b.TimeoutSeconds
	if !sameTurn || !sameEnd {
		return false
	}
	return sameObjects(a.Objects, b.Objects)
}

// sameInputs compares the inputs that later upgrades reuse. An override that changes nothing today still has to be recorded.
// Whether a value is secret does not count: see [knowsMoreSecrets].
func sameInputs(a, b release.Content, grammar values.Grammar) bool {
	x, y := a.Inputs, b.Inputs
	samePatch := func(p, q release.Patch) bool { return p.Content == q.Content }
	switch {
	case x.Profile != y.Profile || x.Environment != y.Environment:
		return false
	case !slices.EqualFunc(x.Patches, y.Patches, samePatch):
		return false
	case (x.PostRenderer == "") != (y.PostRenderer == ""):
		return false
	// Where a null removes its key, it does not show in the merged overrides.
	case !grammar.KeepsNull && !slices.Equal(grammar.Keys(x.Overrides), grammar.Keys(y.Overrides)):
		return false
	}
	noneGiven := a.Given.IsZero() && b.Given.IsZero()
	return noneGiven || document.Equal(a.Given, b.Given)
}
