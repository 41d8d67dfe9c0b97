package ready

import (
	"slices"
	"strconv"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// This file finds the conditions of a custom resource, and leaves out what is about an older generation.

// conditionHolders are the lists in a status whose items have conditions of their own, as in Gateway API.
var conditionHolders = []string{"parents", "ancestors", "listeners", "bindings"}

// conditionsOf returns the object's own conditions, and then those of its conditionHolders.
func conditionsOf(o object.Object) []*document.Node {
	all := slices.Clone(o.Get("status", "conditions").Elements())
	for _, key := range conditionHolders {
		for _, holder := range o.Get("status", key).Elements() {
			all = append(all, holder.Get("conditions").Elements()...)
		}
	}
	return all
}

// observedGeneration returns the generation that a status or a condition is about, or 0 if it does not say.
// It may be a string, as in Argo Rollouts. A hash says nothing.
func observedGeneration(report *document.Node) int64 {
	observed, err := strconv.ParseInt(report.GetText("observedGeneration"), 10, 64)
	if err != nil {
		return 0
	}
	return observed
}

// isOld reports whether a status or a condition is about an older generation of the object.
func isOld(report *document.Node, o object.Object) bool {
	observed, generation := observedGeneration(report), o.Number("metadata", "generation")
	if observed == 0 || generation == 0 {
		return false
	}
	return observed < generation
}

// hasOldReport reports whether the status, or one of its conditions, is about an older generation.
func hasOldReport(o object.Object) bool {
	return slices.ContainsFunc(append(conditionsOf(o), o.Get("status")), func(report *document.Node) bool { return isOld(report, o) })
}

// withoutOldConditions returns the object without the conditions of its older generations.
func withoutOldConditions(o object.Object) object.Object {
	dropOld := func(holder *document.Node) *document.Node {
		conditions := holder.Get("conditions")
		if !conditions.Is(document.List) {
			return holder
		}
		current := slices.DeleteFunc(slices.Clone(conditions.Items), func(c *document.Node) bool { return isOld(c, o) })
		return holder.With("conditions", document.NewList(current...))
	}
	status := dropOld(o.Get("status"))
	for _, key := range conditionHolders {
		var holders []*document.Node
		for _, holder := range status.Get(key).Elements() {
			holders = append(holders, dropOld(holder))
		}
		if holders != nil {
			status = status.With(key, document.NewList(holders...))
		}
	}
	return o.Set(status, "status")
}

// withCurrentStatus returns the object with only that part of its status which may be about its present generation.
//
// Of a status that is old as a whole, those conditions stay that name the present generation.
// Flux's controllers write such a one for a failure, and raise status.observedGeneration only later.
func withCurrentStatus(o object.Object) object.Object {
	o = withoutOldConditions(o)
	if !isOld(o.Get("status"), o) {
		return o
	}
	conditions := slices.Clone(o.Get("status", "conditions").Elements())
	conditions = slices.DeleteFunc(conditions, func(c *document.Node) bool { return observedGeneration(c) == 0 })
	return o.Set(document.NewMap().With("conditions", document.NewList(conditions...)), "status")
}
