package ready

import (
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// This file finds the conditions of a custom resource, and tells which of them are out of date.

// conditionHolders are the lists in a status whose items have conditions of their own, as in Gateway API.
var conditionHolders = []string{"parents", "ancestors", "listeners"}

// conditionsOf returns the object's own conditions, and then those of its parents, ancestors and listeners.
func conditionsOf(o object.Object) []*document.Node {
	all := slices.Clone(o.Get("status", "conditions").Elements())
	for _, key := range conditionHolders {
		for _, holder := range o.Get("status", key).Elements() {
			all = append(all, holder.Get("conditions").Elements()...)
		}
	}
	return all
}

// isOld reports whether a status or a condition is about an older generation of the object.
// Its observedGeneration may be a string. Zero is what Go writes for a field that the controller never sets.
func isOld(report *document.Node, o object.Object) bool {
	observed, err := strconv.ParseInt(report.GetText("observedGeneration"), 10, 64)
	if err != nil || observed == 0 {
		return false
	}
	return observed < o.Number("metadata", "generation")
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

// oldReport returns a message if the status, or one of its conditions, is about an older generation, and otherwise "".
func oldReport(o object.Object) string {
	reports := append(conditionsOf(o), o.Get("status"))
	if slices.ContainsFunc(reports, func(report *document.Node) bool { return isOld(report, o) }) {
		return unseen(o.Number("metadata", "generation"))
	}
	return ""
}

// The types of condition that mean the same in most operators.
var (
	goodConditions = []string{
		"Ready", "Available", "Healthy", "Synced", "Accepted", "Programmed", "ResolvedRefs", "Reconciled", "Succeeded",
	}
	badConditions = []string{"Degraded", "Failed", "Error", "NotReady"}
)

// stateByCondition returns what one condition says of its object, or "" if it says nothing.
func stateByCondition(c *document.Node) State {
	kind, value := c.GetText("type"), strings.ToLower(c.GetText("status"))
	switch {
	case slices.Contains(badConditions, kind) && value == "true":
		return Failed
	case !slices.Contains(goodConditions, kind):
		return ""
	case value == "true":
		return Ready
	}
	return Progressing
}
