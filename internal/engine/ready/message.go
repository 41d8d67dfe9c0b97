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

// shownFields sum up an object's state. Those that the guess does not know belong to kinds with a shipped rule.
var shownFields = slices.Concat(phaseFields, readyFields, []string{"status.PostgresClusterStatus", "status.ceph.health", "status.readyToUse"})

// messageFields are the places where operators explain that state, the best first.
var messageFields = []string{
	"status.error.message", "status.error", "status.errorMessage", "status.failureMessage", "status.message",
	"status.health.message", "status.phaseReason", "status.reason",
}

// ownMessage returns the summary in an object's status and its most telling condition, or "" if it has neither.
func ownMessage(o object.Object) string {
	summary, c := summaryOf(o), tellingCondition(o)
	if c == nil {
		return summary
	}
	message := strings.TrimSpace(c.GetText("message"))
	switch {
	case message == "":
		return join("; ", summary, join(": ", c.GetText("type")+" is "+cmp.Or(c.GetText("status"), "not set"), c.GetText("reason")))
	case strings.Contains(summary, message):
		return summary
	}
	return join("; ", summary, describe(c))
}

// summaryOf returns a text such as "phase is Degraded: the update was aborted".
func summaryOf(o object.Object) string {
	var states, messages []string
	for _, path := range shownFields {
		if text := textAt(o, path); text != "" {
			states = append(states, strings.TrimPrefix(path, "status.")+" is "+text)
		}
	}
	for _, path := range messageFields {
		messages = append(messages, strings.TrimSpace(textAt(o, path)))
	}
	return join(": ", join(", ", states...), cmp.Or(messages...))
}

// tellingCondition returns the condition that best says why an object is not ready, or nil.
func tellingCondition(o object.Object) *document.Node {
	isFalse := func(c *document.Node) bool { return c.GetText("status") == "False" }
	conditions := conditionsOf(o)
	for _, tells := range []func(*document.Node) bool{
		func(c *document.Node) bool { return stateByCondition(c) == Failed },
		// cert-manager explains a failure in a false Issuing, and leaves Ready as it was.
		func(c *document.Node) bool { return isFalse(c) && c.GetText("reason") == "Failed" },
		func(c *document.Node) bool { return isFalse(c) && stateByCondition(c) == Progressing },
		func(c *document.Node) bool { return stateByCondition(c) == Progressing },
		func(c *document.Node) bool { return isFalse(c) && c.GetText("type") == "Progressing" },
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
