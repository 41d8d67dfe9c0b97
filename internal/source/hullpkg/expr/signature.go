package expr

import (
	"errors"
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// parameter is what a function accepts in one place.
type parameter uint8

const (
	anything parameter = iota
	anItem             // anything, and nil if it is omitted
	aScalar            // read as text, where null is ""
	anInteger
	aNumber
	aList
	aListOrNull
	aMap
	aMapOrNull
)

var parameterKinds = map[string]parameter{
	"any": anything, "item": anItem, "text": aScalar, "int": anInteger, "number": aNumber,
	"list": aList, "list|null": aListOrNull, "map": aMap, "map|null": aMapOrNull,
}

type signature struct {
	parameters []parameter
	required   int
	variadic   bool
}

func parseSignature(takes string) signature {
	var s signature
	for word := range strings.FieldsSeq(takes) {
		name := strings.TrimRight(word, "?.")
		kind, known := parameterKinds[name]
		if !known {
			panic("expr: unknown kind of parameter: " + word)
		}
		s.parameters = append(s.parameters, kind)
		s.variadic = strings.HasSuffix(word, "...")
		if name == word {
			s.required++
		}
	}
	return s
}

func (s *signature) parameter(i int) parameter { return s.parameters[min(i, len(s.parameters)-1)] }

// accept returns the value as the function will read it. Its error completes
// a sentence that starts with the argument's name.
func (p parameter) accept(n *document.Node) (*document.Node, error) {
	switch p {
	case anInteger:
		return asInteger(n)
	case aNumber:
		return asNumber(n)
	case aScalar:
		if !n.IsScalar() {
			return nil, mustBe("text", n)
		}
	case aList, aListOrNull:
		if n.Kind != document.List && !p.acceptsAsNull(n) {
			return nil, mustBe("a list", n)
		}
	case aMap, aMapOrNull:
		if n.Kind != document.Map && !p.acceptsAsNull(n) {
			return nil, mustBe("a map", n)
		}
	}
	return n, nil
}

func (p parameter) acceptsAsNull(n *document.Node) bool {
	nullable := p == aListOrNull || p == aMapOrNull
	return nullable && n.Kind == document.Null
}

func mustBe(wanted string, n *document.Node) error {
	return fmt.Errorf("must be %s, not %s", wanted, describe(n))
}

func asNumber(n *document.Node) (*document.Node, error) {
	switch {
	case n.Kind == document.Number:
		return n, nil
	case n.Kind != document.String:
		return nil, mustBe("a number", n)
	}
	if number, octal := n.Octal(); octal {
		return number, nil
	}
	if text := strings.TrimSpace(n.Text); isNumeric(text) {
		return document.NewNumber(text), nil
	}
	return nil, errors.New("must be a number, not a string that spells none")
}

func asInteger(n *document.Node) (*document.Node, error) {
	n, err := asNumber(n)
	if err != nil {
		return nil, err
	}
	if i, whole := n.Int(); !whole || int64(int(i)) != i {
		return nil, errors.New("must be a whole number that fits 64 bits")
	}
	return n, nil
}

// isNumeric accepts decimal notation, with or without an exponent.
func isNumeric(text string) bool {
	mantissa, exponent, scientific := strings.Cut(strings.ToLower(text), "e")
	whole, fraction, _ := strings.Cut(unsigned(mantissa), ".")
	if scientific && !isDigits(unsigned(exponent)) {
		return false
	}
	return isDigits(whole + fraction)
}

func unsigned(text string) string {
	if strings.HasPrefix(text, "+") || strings.HasPrefix(text, "-") {
		return text[1:]
	}
	return text
}
