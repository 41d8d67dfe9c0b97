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

// assignmentEnd returns the offset of the comma that ends the first assignment, or len(arg) if there is only one.
// A comma separates only if the next = has just a path between it and the comma. So a=1,b=2 is two
// assignments, while hosts=x,y and url=http://h?q=1,r=2 are each one.
func assignmentEnd(arg string) int {
	_, value, _ := strings.Cut(arg, "=")
	beforeNextEquals, _, hasNextEquals := strings.Cut(value, "=")
	if !hasNextEquals {
		return len(arg)
	}
	comma := lastUnescapedComma(beforeNextEquals)
	if comma < 0 || !isPlainPath(beforeNextEquals[comma+1:]) {
		return len(arg)
	}
	if inBraces(value) && !strings.Contains(beforeNextEquals, "}") { // The comma is inside a list, as in args={-v,n=1}.
		return len(arg)
	}
	return len(arg) - len(value) + comma
}

func lastUnescapedComma(text string) int {
	comma := strings.LastIndexByte(text, ',')
	for isEscaped(text, comma) {
		comma = strings.LastIndexByte(text[:comma], ',')
	}
	return comma
}

func inBraces(text string) bool { return strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") }

// isPlainPath is stricter than parsePath, so that prose and URLs stay in one piece.
func isPlainPath(text string) bool {
	isOdd := func(r rune) bool {
		return !unicode.In(r, unicode.Letter, unicode.Digit) && !strings.ContainsRune(`_-./[]\,`, r)
	}
	_, err := parsePath(text)
	return err == nil && !strings.ContainsFunc(text, isOdd)
}

// setValue reads what follows the = of a --set. {a,b} is a list, unless a colon or a quote shows that it is JSON text.
func setValue(text string) *document.Node {
	if !inBraces(text) || strings.ContainsAny(text, `:"`) {
		return typed(unescapeCommas(text))
	}
	if text == "{}" {
		return document.NewList()
	}
	var items []*document.Node
	for rest := "," + text[1:len(text)-1]; rest != ""; {
		var item string
		item, rest = cutUnescaped(rest[1:], ",")
		items = append(items, typed(unescapeCommas(item)))
	}
	return document.NewList(items...)
}

// typed gives the text of a --set its type. It is a number only if that number prints as the same text, so 1.20 and 007 stay strings.
// Helm differs, and leaves every fraction a string: see typedVal in https://github.com/helm/helm/blob/v4.3.2/pkg/strvals/parser.go#L526.
func typed(text string) *document.Node {
	switch text {
	case "true", "false":
		return document.NewBool(text == "true")
	case "null", "nil":
		return document.NewNull()
	}
	if isExactNumber(text) {
		return document.NewNumber(text)
	}
	return document.NewString(text)
}

func isExactNumber(text string) bool {
	if i, err := strconv.ParseInt(text, 10, 64); err == nil {
		return strconv.FormatInt(i, 10) == text
	}
	f, err := strconv.ParseFloat(text, 64)
	isFinite := !math.IsInf(f, 0) && !math.IsNaN(f)
	if err != nil || !isFinite {
		return false
	}
	return strconv.FormatFloat(f, 'f', -1, 64) == text
}
