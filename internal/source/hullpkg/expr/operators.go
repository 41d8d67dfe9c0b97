package expr

import (
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// term is a node of the syntax tree. It evaluates to nil if it is omitted.
type term interface {
	eval(s *Scope) (*document.Node, error)
}

type literal struct{ value *document.Node }

func (t literal) eval(*Scope) (*document.Node, error) { return t.value, nil }

type negation struct{ operand term }

func (t negation) eval(s *Scope) (*document.Node, error) {
	value, err := t.operand.eval(s)
	if err != nil {
		return nil, err
	}
	return boolean(!Truthy(value)), nil
}

// junction is ||, which stops at true, or &&, which stops at false.
type junction struct {
	stopAt      bool
	left, right term
}

func (t *junction) eval(s *Scope) (*document.Node, error) {
	return evalUntil(t.stopAt, s, t.left, t.right)
}

func evalUntil(stopAt bool, s *Scope, operands ...term) (*document.Node, error) {
	for _, operand := range operands {
		value, err := operand.eval(s)
		if err != nil {
			return nil, err
		}
		if Truthy(value) == stopAt {
			return boolean(stopAt), nil
		}
	}
	return boolean(!stopAt), nil
}

type comparison struct {
	operator    string
	left, right term
}

func (t *comparison) eval(s *Scope) (*document.Node, error) {
	left, err := t.left.eval(s)
	if err != nil {
		return nil, err
	}
	right, err := t.right.eval(s)
	if err != nil {
		return nil, err
	}
	holds, err := compare(t.operator, orNull(left), orNull(right))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.operator, err)
	}
	return boolean(holds), nil
}

func compare(operator string, a, b *document.Node) (bool, error) {
	if operator == "==" || operator == "!=" {
		// Only two lists or two maps are walked to the bottom, so only those can be too large.
		bothTrees := a.Kind == b.Kind && !a.IsScalar()
		if bothTrees && !b.IsZero() {
			if err := checkTrees(a); err != nil {
				return false, err
			}
		}
		return equal(a, b) == (operator == "=="), nil
	}
	a, b = octalAsNumber(a, b)
	sign, err := order(a, b)
	switch operator {
	case "<":
		return sign < 0, err
	case "<=":
		return sign <= 0, err
	case ">":
		return sign > 0, err
	}
	return sign >= 0, err
}

// equal compares by value. A number also equals a string with the same
// spelling if it looks like a tag, such as 1.10 or 0123e45, and so is a number only by accident.
func equal(a, b *document.Node) bool {
	oneIsNumber := a.Is(document.Number) != b.Is(document.Number)
	spelledAlike := oneIsNumber && a.Text == b.Text
	if spelledAlike && !isDigits(strings.TrimPrefix(a.Text, "-")) {
		return true
	}
	return document.Equal(octalAsNumber(a, b))
}

// octalAsNumber reads a string such as 0400 as a number, if the other operand is one.
func octalAsNumber(a, b *document.Node) (x, y *document.Node) {
	if number, octal := a.Octal(); octal && b.Kind == document.Number {
		return number, b
	}
	if number, octal := b.Octal(); octal && a.Kind == document.Number {
		return a, number
	}
	return a, b
}

func order(a, b *document.Node) (int, error) {
	switch {
	case a.Kind == document.String && b.Kind == document.String:
		return strings.Compare(a.Text, b.Text), nil
	case a.Kind != document.Number || b.Kind != document.Number:
		return 0, fmt.Errorf("ordering needs two numbers or two strings, not %s and %s", describe(a), describe(b))
	}
	x, err := exact(a)
	if err != nil {
		return 0, fmt.Errorf("the left side %w", err)
	}
	y, err := exact(b)
	if err != nil {
		return 0, fmt.Errorf("the right side %w", err)
	}
	return x.Cmp(y), nil
}
