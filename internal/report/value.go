package report

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

const absent = "(absent)"

// Spell returns a value on one line. A string has no quotes, unless that would mislead.
func Spell(value *document.Node) string {
	switch {
	case value == nil:
		return absent
	case value.Kind != document.String:
		return value.String()
	case misleads(value.Text):
		return strconv.Quote(value.Text)
	}
	return value.Text
}

// misleads reports whether a string without quotes would hide a character, or be taken for something else.
func misleads(text string) bool {
	switch {
	case text == "", looksLikeScalar(text):
		return true
	case strings.ContainsAny(text[:1], `"([{`): // It looks like a quoted string, a list, a map, or a remark such as (absent).
		return true
	case strings.TrimSpace(text) != text:
		return true
	}
	return strings.ContainsFunc(text, func(r rune) bool { return r == '\uFFFD' || !strconv.IsPrint(r) })
}

// looksLikeScalar reports whether a text reads as a boolean, a null or a number, even one that is out of range.
func looksLikeScalar(text string) bool {
	switch text {
	case "true", "false", "null":
		return true
	}
	_, err := strconv.ParseFloat(text, 64)
	return !errors.Is(err, strconv.ErrSyntax)
}

// outline is Spell, but gives only the length of a multi-line string, whose lines a diff shows.
func outline(value *document.Node) string {
	if !diff.MultiLine(value) {
		return Spell(value)
	}
	return fmt.Sprintf("(text, %d lines)", strings.Count(strings.TrimSuffix(value.Text, "\n"), "\n")+1)
}

// isText reports whether a change reads best as a line diff.
func isText(old, new *document.Node) bool {
	textOrAbsent := func(value *document.Node) bool { return value == nil || value.Is(document.String) }
	if !textOrAbsent(old) || !textOrAbsent(new) {
		return false
	}
	return diff.MultiLine(old) || diff.MultiLine(new)
}
