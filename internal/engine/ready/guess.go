package ready

import (
	"hull.dev/hull/internal/data/object"
)

// guess judges a custom resource by what most operators mean by their conditions.
func guess(o object.Object) (State, string) {
	current := withoutOldConditions(o)
	for _, state := range []State{Failed, Progressing} {
		for _, c := range conditionsOf(current) {
			if stateByCondition(c) == state {
				return state, ownMessage(current)
			}
		}
	}
	if why := oldReport(o); why != "" {
		return Progressing, why
	}
	return Ready, ""
}
