package ready

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// This file finds what a custom resource says of its own trouble.

// The limits on a message, in bytes. A masker does not know half of a secret, so a verdict keeps
// much more than a report shows, and the report's cut comes after the masking.
const (
	maxMessage      = 4000
	maxShownMessage = 1000
)

// messageFields are the places in a status where operators explain it, the best first.
var messageFields = []string{
	"error.message", "error", "errorMessage", "failureMessage", "message", "health.message", "phaseReason", "reason",
}

// ownMessage returns the summary in an object's status and its most telling condition, or "" if it has neither.
func ownMessage(o object.Object) string {
	overall, c := describeStatus(o), tellingCondition(o)
	if c == nil {
		return overall
	}
	message := strings.TrimSpace(c.GetText("message"))
	switch {
	case message == "":
		return join("; ", overall, join(": ", c.GetText("type")+" is "+cmp.Or(c.GetText("status"), "not set"), c.GetText("reason")))
	case strings.Contains(overall, message):
		return overall
	}
	return join("; ", overall, describe(c))
}

// describeStatus returns a text such as "phase is Degraded: the update was aborted".
func describeStatus(o object.Object) string {
	const maxStates = 3
	var states, messages []string
	for _, s := range summariesOf(o) {
		isMain := slices.Contains([]string{"phase", "health"}, s.path) && s.text != ""
		if isMain || s.state != "" {
			states = append(states, s.path+" is "+s.text)
		}
	}
	for _, path := range messageFields {
		messages = append(messages, strings.TrimSpace(o.Get("status").GetText(strings.Split(path, ".")...)))
	}
	return join(": ", join(", ", states[:min(len(states), maxStates)]...), cmp.Or(messages...))
}

// tellingCondition returns the condition that best says why an object is not ready, or nil.
func tellingCondition(o object.Object) *document.Node {
	isFalse := func(c *document.Node) bool { return c.GetText("status") == "False" }
	conditions := conditionsOf(o)
	for _, tells := range []func(*document.Node) bool{
		func(c *document.Node) bool { return stateByCondition(c) == Failed },
		func(c *document.Node) bool { return isFalse(c) && stateByCondition(c) == Progressing },
		func(c *document.Node) bool { return stateByCondition(c) == Progressing },
	} {
		if i := slices.IndexFunc(conditions, tells); i >= 0 {
			return conditions[i]
		}
	}
	return nil
}

// unseen is the message for a status that is out of date. Some controllers raise observedGeneration only
// when they succeed, so a trouble that names no generation may be the present one's, and is quoted.
func unseen(o object.Object) string {
	message := fmt.Sprintf("its controller has not reported on generation %d yet", o.Number("metadata", "generation"))
	last := withoutOldConditions(o)
	signs := signsOf(last)
	if slices.Contains(signs, Failed) || slices.Contains(signs, Progressing) {
		return message + ", and last said: " + ownMessage(last)
	}
	return message
}

// join leaves out the empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

// shorten cuts a text between two words, so that it leaves no part of a token or a password behind.
func shorten(text string, limit int) string {
	const mark = " …"
	if len(text) <= limit {
		return text
	}
	end := strings.LastIndexFunc(text[:limit-len(mark)], unicode.IsSpace)
	return strings.TrimSpace(text[:max(end, 0)] + mark)
}
