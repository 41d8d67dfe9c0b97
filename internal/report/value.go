package report

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// Spell returns a value on one line. A string is bare unless that would mislead.
func Spell(value *document.Node) string {
	switch {
	case value == nil:
		return "(absent)"
	case value.Kind != document.String:
		return value.String()
	case misleads(value.Text):
		return strconv.Quote(value.Text)
	}
	return value.Text
}

// misleads reports whether bare text would hide a character, or read as
// another type of value or as one of the report's own remarks.
func misleads(text string) bool {
	if text == "" || text == "true" || text == "false" || text == "null" || strings.TrimSpace(text) != text {
		return true
	}
	_, err := strconv.ParseFloat(text, 64)
	return !errors.Is(err, strconv.ErrSyntax) || strings.ContainsAny(text[:1], `"([{`) ||
		strings.ContainsFunc(text, func(r rune) bool { return r == '\uFFFD' || !strconv.IsPrint(r) })
}

// outline is Spell for a value whose lines are shown elsewhere.
func outline(value *document.Node) string {
	if !diff.MultiLine(value) {
		return Spell(value)
	}
	return fmt.Sprintf("(text, %d lines)", strings.Count(strings.TrimSuffix(value.Text, "\n"), "\n")+1)
}

// isText reports whether a change reads best as a line diff.
func isText(old, new *document.Node) bool {
	textOrAbsent := func(value *document.Node) bool { return value == nil || value.Is(document.String) }
	return textOrAbsent(old) && textOrAbsent(new) && (diff.MultiLine(old) || diff.MultiLine(new))
}
