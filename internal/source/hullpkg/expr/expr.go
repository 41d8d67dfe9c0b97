// Package expr is the language between ${ and } in a template.
//
// An expression is parsed once, with its functions resolved and their arguments
// counted, and is then evaluated in any number of scopes. It takes document
// trees and gives one, and a result is only ever data: nothing here reads a
// value as an expression. Whatever lies outside the values, such as files, the
// cluster and random numbers, is reached through a Host.
//
// Errors name functions, paths and kinds, but never a value, which may be a
// password. They have no position; the caller knows the file and the line.
package expr

import (
	"errors"
	"fmt"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Expr is a parsed expression. It is safe to evaluate from many goroutines.
type Expr struct {
	source string
	// inText and whole differ only where the last step is quote or squote.
	inText, whole term
}

// End takes the text that follows a "${" and returns the index of the matching
// "}" outside quotes, or -1 if there is none.
func End(text string) int {
	open := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\'', '"':
			length := quotedLength(text[i:])
			if length < 0 {
				return -1
			}
			i += length - 1
		case '{':
			open++
		case '}':
			if open == 0 {
				return i
			}
			open--
		}
	}
	return -1
}

// Parse reads the text between ${ and }. An unknown function or a wrong
// number of arguments is an error here, even in a branch that is never taken.
func Parse(source string) (*Expr, error) {
	p := parser{scanner: scanner{source: source}}
	root, err := p.all()
	if err != nil {
		return nil, err
	}
	e := &Expr{source: source, inText: root, whole: root}
	// A whole scalar needs no quotation marks, since it is never parsed as YAML again. It only has to stay a string.
	if last, ok := root.(*invocation); ok && last.addsQuotes() {
		e.whole = &invocation{name: last.name, function: functions()["toString"], args: last.args}
	}
	return e, nil
}

// Eval returns the expression's value, which may share nodes with the scope.
// A missing path gives null; a nil node without an error means omitted. Whole
// says that the expression is an entire scalar, where a final quote or squote
// adds no quotation marks.
func (e *Expr) Eval(scope *Scope, whole bool) (*document.Node, error) {
	if whole {
		return e.whole.eval(scope)
	}
	value, err := e.inText.eval(scope)
	if err != nil {
		return nil, err
	}
	return value, e.checkInText(scope, value)
}

// IsBareNumber reports whether the expression is only digits, as a group of a regular expression or a shell's argument is.
func (e *Expr) IsBareNumber() bool { return isDigits(strings.TrimSpace(e.source)) }

// checkInText refuses a lone word, such as ${now}, that has a meaning here by accident and is more likely a shell's variable.
func (e *Expr) checkInText(scope *Scope, value *document.Node) error {
	word, isWord := e.inText.(*ifVariable)
	isLoneWord := isWord && word.name == strings.TrimSpace(e.source)
	if !isLoneWord || scope.variable(word.name) != nil {
		return nil
	}
	switch declared := scope.roots.Values.Get(word.name); {
	case declared == nil && word.name == "now":
		return errors.New("this would be the time; write $${now} for a literal ${now}, or ${now | toString}")
	case declared != nil && value.Is(document.Null):
		return fmt.Errorf("the value %s is null; write $${ for a literal ${, or values.%[1]s for a value that may be empty", word.name)
	}
	return nil
}

// String returns the source.
func (e *Expr) String() string { return e.source }

// Truthy reports whether n counts as true: it is not empty, and not one of the
// strings that spell no.
func Truthy(n *document.Node) bool {
	if n.Is(document.String) {
		switch n.Text {
		case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF", "0":
			return false
		}
	}
	return !n.IsZero()
}

// Text returns a scalar as text. Null and an omitted value are "", and a number
// keeps its spelling. A list or a map is an error.
func Text(n *document.Node) (string, error) {
	n = orNull(n)
	if !n.IsScalar() {
		return "", fmt.Errorf("%s cannot be put into text; use toJson, toYaml or join", describe(n))
	}
	return n.Text, nil
}

// StartsWithRoot reports whether text begins like a path from a root or from
// one of the built-in loop variables.
func StartsWithRoot(text string) bool {
	name, rest := cutName(strings.TrimLeft(text, spaces))
	if isRoot(name) {
		return startsWithStep(rest)
	}
	return isBuiltinVariable(name)
}

// Nodes never change, so results share these.
var (
	null      = &document.Node{}
	trueNode  = &document.Node{Kind: document.Bool, Text: "true"}
	falseNode = &document.Node{Kind: document.Bool, Text: "false"}
)

func boolean(b bool) *document.Node {
	if b {
		return trueNode
	}
	return falseNode
}

func orNull(n *document.Node) *document.Node {
	if n == nil {
		return null
	}
	return n
}

// describe names a value's kind, which is all that an error may say about it.
func describe(n *document.Node) string {
	if n.Kind == document.Null {
		return "null"
	}
	return "a " + n.Kind.String()
}
