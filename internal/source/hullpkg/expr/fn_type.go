package expr

import (
	"math/big"
	"strings"

	"hull.dev/hull/internal/data/document"
)

func typeFunctions() []function {
	return []function{
		{names: "toString", takes: "text", run: func(c call) (*document.Node, error) { return asString(c.args[0]), nil }},
		{names: "toInt int int64", takes: "any", run: converting(towardZero)},
		{names: "float64", takes: "any", run: converting(func(x *big.Rat) *big.Rat { return x })},
		{names: "toBool", takes: "any", run: predicate(Truthy)},
		{names: "kindOf typeOf", takes: "any", run: func(c call) (*document.Node, error) {
			return document.NewString(kindName(c.args[0])), nil
		}},
		{names: "kindIs typeIs", takes: "any text", run: func(c call) (*document.Node, error) {
			return boolean(kindName(c.args[0]) == c.text(1)), nil
		}},
	}
}

func asString(scalar *document.Node) *document.Node {
	if scalar.Kind == document.String {
		return scalar
	}
	return scalar.WithText(scalar.Text)
}

// converting reads null and false as 0 and true as 1, as Sprig does.
func converting(apply func(*big.Rat) *big.Rat) body {
	convert := unary(apply)
	return func(c call) (*document.Node, error) {
		switch subject := c.args[0]; {
		case subject.IsTrue():
			return document.NewInt(1), nil
		case subject.Kind == document.Bool, subject.Kind == document.Null:
			return document.NewInt(0), nil
		}
		return convert(c)
	}
}

// isSpeltAsFloat is false for a hexadecimal number, in which e is a digit.
func isSpeltAsFloat(number string) bool {
	return strings.ContainsAny(number, ".eE") && !strings.HasPrefix(number, "0x")
}

// kindName uses Go's names, as Sprig does. A number's spelling decides: 1.0 is a float64.
func kindName(n *document.Node) string {
	if n.Kind == document.Number && isSpeltAsFloat(n.Text) {
		return "float64"
	}
	return [...]string{
		document.Null: "invalid", document.Bool: "bool", document.Number: "int",
		document.String: "string", document.List: "slice", document.Map: "map",
	}[n.Kind]
}
