package expr

import (
	"errors"
	"strings"

	"hull.dev/hull/internal/data/document"
)

func logicFunctions() []function {
	return []function{
		{names: "default", takes: "any any", choose: orDefault},
		{names: "coalesce", takes: "any any...", choose: coalesce},
		{names: "ternary", takes: "any any any", choose: ternary},
		{names: "and", takes: "any any...", choose: stopAt(false)},
		{names: "or", takes: "any any...", choose: stopAt(true)},
		{names: "required", takes: "item text?", run: required, selects: true},
		{names: "omitempty", takes: "any", run: omitEmpty, selects: true},
		{names: "empty", takes: "item", run: predicate((*document.Node).IsZero)},
		{names: "not", takes: "item", run: predicate(func(n *document.Node) bool { return !Truthy(n) })},
		{names: "fail", takes: "text...", run: fail},
		{names: "eq", takes: "any any", run: comparing("==")},
		{names: "ne", takes: "any any", run: comparing("!=")},
		{names: "lt", takes: "any any", run: comparing("<")},
		{names: "le", takes: "any any", run: comparing("<=")},
		{names: "gt", takes: "any any", run: comparing(">")},
		{names: "ge", takes: "any any", run: comparing(">=")},
	}
}

func orDefault(s *Scope, args []term) (*document.Node, error) {
	if subject, err := args[0].eval(s); err != nil || !subject.IsZero() {
		return subject, err
	}
	return args[1].eval(s)
}

func coalesce(s *Scope, args []term) (*document.Node, error) {
	for _, arg := range args {
		if value, err := arg.eval(s); err != nil || !value.IsZero() {
			return value, err
		}
	}
	return null, nil
}

func ternary(s *Scope, args []term) (*document.Node, error) {
	condition, err := args[0].eval(s)
	switch {
	case err != nil:
		return nil, err
	case Truthy(condition):
		return args[1].eval(s)
	}
	return args[2].eval(s)
}

func stopAt(truth bool) func(*Scope, []term) (*document.Node, error) {
	return func(s *Scope, args []term) (*document.Node, error) { return evalUntil(truth, s, args...) }
}

func required(c call) (*document.Node, error) {
	switch {
	case !c.args[0].IsZero():
		return c.args[0], nil
	case c.has(1) && c.text(1) != "":
		return nil, errors.New(c.text(1))
	}
	return nil, errors.New("the value is missing or empty")
}

func omitEmpty(c call) (*document.Node, error) {
	if c.args[0].IsZero() {
		return nil, nil
	}
	return c.args[0], nil
}

func fail(c call) (*document.Node, error) {
	message, err := joinTexts(c.args, " ")
	switch {
	case err != nil:
		return nil, err
	case strings.TrimSpace(message.Text) == "":
		return nil, errors.New("the template stopped the render")
	}
	return nil, errors.New(message.Text)
}

func predicate(holds func(*document.Node) bool) body {
	return func(c call) (*document.Node, error) { return boolean(holds(c.args[0])), nil }
}

func comparing(operator string) body {
	return func(c call) (*document.Node, error) {
		holds, err := compare(operator, c.args[0], c.args[1])
		return boolean(holds), err
	}
}
