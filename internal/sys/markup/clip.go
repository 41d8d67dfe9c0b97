package markup

import "strings"

// Clip cuts a text that has more than so many bytes, between two characters, and marks the cut.
func Clip(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
