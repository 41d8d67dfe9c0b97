package values

import (
	"math"
	"strconv"
	"strings"
	"unicode"

	"hull.dev/hull/internal/data/document"
)

// splitSet divides the text of one --set into its assignments.
func splitSet(arg string) []string {
	var assignments []string
	for {
		end := assignmentEnd(arg)
		assignments = append(assignments, arg[:end])
		if end == len(arg) {
			return assignments
		}
		arg = arg[end+1:]
	}
}

// assignmentEnd finds the comma that ends the first assignment: one that PATH=
// follows, outside a list, after a value that has no = of its own.
func assignmentEnd(arg string) int {
	_, value, _ := strings.Cut(arg, "=")
	before, _, more := strings.Cut(value, "=")
	comma := len(before)
	for more {
		if comma = strings.LastIndexByte(before[:comma], ','); comma <= 0 || before[comma-1] != '\\' {
			break
		}
	}
	if !more || comma < 0 || !isPlainPath(before[comma+1:]) {
		return len(arg)
	}
	if inList := strings.HasPrefix(value, "{") && !strings.Contains(before, "}") && strings.HasSuffix(value, "}"); inList {
		return len(arg)
	}
	return len(arg) - len(value) + comma
}

// isPlainPath is stricter than parsePath, so that prose and URLs stay in one piece.
func isPlainPath(text string) bool {
	_, err := parsePath(text)
	return err == nil && !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune(`_-./[]\,`, r)
	})
}

// setValue reads what follows the = of a --set.
func setValue(text string) *document.Node {
	if !strings.HasPrefix(text, "{") || !strings.HasSuffix(text, "}") || strings.ContainsAny(text, `:"`) {
		return typed(unescapeCommas(text))
	}
	var items []*document.Node
	for rest := "," + text[1:len(text)-1]; rest != "" && text != "{}"; {
		var item string
		item, rest = cutUnescaped(rest[1:], ",")
		items = append(items, typed(unescapeCommas(item)))
	}
	return document.NewList(items...)
}

// typed makes a number only of text that a number would print as, so that 1.20 and 007 survive.
func typed(text string) *document.Node {
	switch text {
	case "true", "false":
		return document.NewBool(text == "true")
	case "null", "nil":
		return document.NewNull()
	}
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		if strconv.FormatInt(i, 10) == text {
			return document.NewInt(i)
		}
	} else if f, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) &&
		strconv.FormatFloat(f, 'f', -1, 64) == text {
		return document.NewNumber(text)
	}
	return document.NewString(text)
}
