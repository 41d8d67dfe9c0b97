package ready

import (
	"strings"
	"unicode"

	"hull.dev/hull/internal/data/object"
)

// The limits on a message, in bytes. A masker does not know half of a secret, so a verdict keeps
// much more than a report shows, and the report's cut comes after the masking.
const (
	maxMessage      = 4000
	maxShownMessage = 1000
)

// ownMessage returns what a custom resource says of its trouble, or "".
func ownMessage(o object.Object) string {
	for _, state := range []State{Failed, Progressing} {
		for _, c := range conditionsOf(o) {
			if stateByCondition(c) == state {
				return describe(c)
			}
		}
	}
	return o.GetText("status", "message")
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
