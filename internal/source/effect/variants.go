package effect

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"hull.dev/hull/internal/data/document"
)

// variant returns other content for a value, or nil to take the value away. It returns the value's own if it has none to offer.
type variant func(v *value) *document.Node

func removed(*value) *document.Node { return nil }

func changed(v *value) *document.Node { return another(v.Value, v.oldDefault) }

// emptied is for a template that asks only whether the value is set.
func emptied(v *value) *document.Node {
	switch v.Value.Kind {
	case document.String:
		return document.NewString("")
	case document.Number:
		return document.NewInt(0)
	case document.List:
		return document.NewList()
	}
	return v.Value
}

// asOldDefault is for a template that compares the value with a word, as in mode: standalone or mode: cluster.
func asOldDefault(v *value) *document.Node {
	if v.oldDefault.Is(v.Value.Kind) {
		return v.oldDefault
	}
	return v.Value
}

// another returns content of the same type. A null has no type, and gets the default that it removes.
func another(n, defaultValue *document.Node) *document.Node {
	switch {
	case n.Is(document.Null) && !defaultValue.IsZero():
		return defaultValue
	case n.Is(document.List) && len(n.Items) == 0:
		return document.NewList(document.NewString("other"))
	}
	other := n.MapScalars(func(scalar *document.Node) *document.Node {
		number, isNumber := numberIn(scalar)
		switch {
		case scalar.Is(document.Bool):
			return document.NewBool(!scalar.IsTrue())
		case isNumber && scalar.Is(document.Number):
			return document.NewFloat(number + 1)
		case isNumber:
			return document.NewString(document.NewFloat(number + 1).Text)
		}
		return document.NewString(withMarker(scalar.Text, firstMarker))
	})
	if document.Equal(other, n) { // It holds only empty lists and maps, or a number that is too large to count on from.
		return document.NewString("other")
	}
	return other
}

// A marker is a number of five digits, so that it also fits where a port or a part of a version must be.
const (
	firstMarker = 20011
	// markerStep keeps them apart, so that a template which adds 1 or 100 to a port does not make another's marker.
	markerStep = 37
	// A number below smallCount may be that of a loop, so it gets its marker as a fraction.
	smallCount = 100
)

// marked returns a value with the marker in each text and number. It is equal to n if there is none.
func marked(n *document.Node, marker int) *document.Node {
	return n.MapScalars(func(scalar *document.Node) *document.Node {
		number, isNumber := numberIn(scalar)
		switch {
		case isNumber && number < smallCount:
			withFraction := *scalar
			withFraction.Text = fmt.Sprintf("%d.%d1", int64(number), marker) // A zero at the end would not be printed.
			return &withFraction
		case scalar.Is(document.Number):
			return document.NewInt(int64(marker))
		case scalar.Is(document.String) && scalar.Text != "":
			return document.NewString(withMarker(scalar.Text, marker))
		}
		return scalar
	})
}

// numberIn also reads a number in quotes.
func numberIn(n *document.Node) (number float64, isNumber bool) {
	number, err := strconv.ParseFloat(n.Text, 64)
	isFinite := !math.IsInf(number, 0) && !math.IsNaN(number)
	return number, err == nil && isFinite
}

// withMarker keeps a text's shape, since a template may parse it: v1.2.3 becomes v1.2.20011, and 10Gi becomes 20011Gi.
func withMarker(text string, marker int) string {
	const digits = "0123456789"
	end := strings.LastIndexAny(text, digits) + 1
	if end == 0 {
		end = strings.LastIndexFunc(text, isASCIILetter) + 1
	}
	return strings.TrimRight(text[:end], digits) + strconv.Itoa(marker) + text[end:]
}

func isASCIILetter(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) }
