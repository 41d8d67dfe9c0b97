package mask

import (
	"cmp"
	"slices"
	"strings"
)

// span is a secret stretch of a text.
type span struct{ start, end int }

func (s span) isWordOf(text string) bool {
	startsWord := s.start == 0 || !isAlphanumeric(text[s.start-1])
	endsWord := s.end == len(text) || !isAlphanumeric(text[s.end])
	return startsWord && endsWord
}

// merged sorts spans in place, and joins those that overlap or touch.
func merged(spans []span) (joined []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.start <= joined[last].end {
			joined[last].end = max(joined[last].end, s.end)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

// without returns text with a mask in the place of each span.
func without(text string, spans []span) string {
	var out strings.Builder
	done := 0
	for _, s := range merged(spans) {
		out.WriteString(text[done:s.start] + Hidden)
		done = s.end
	}
	return out.String() + text[done:]
}
