package render

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/hullpkg/expr"
)

// A compiler turns the documents of one file into terms. It sees every branch,
// so a misspelt function or directive is found whatever the values are.
type compiler struct {
	mask   *mask
	origin *document.Origin
	// expressions are parsed once, however often aliases repeat them.
	expressions map[string]*expr.Expr
	budget      *budget
}

// parse returns the masked documents of a template, and their compiler.
func parse(file string, data []byte, b *budget) (*compiler, []*document.Node, error) {
	if err := b.spend(0); err != nil {
		return nil, nil, err
	}
	text, err := document.Decode(file, data)
	if err != nil {
		return nil, nil, err
	}
	m, err := maskYAML(file, string(text))
	if err != nil {
		return nil, nil, err
	}
	c := newCompiler(file, m, b)
	documents, err := document.ParseYAML(file, m.text, document.Options{Dialect: document.Kubectl})
	if parseErr, ok := errors.AsType[*document.Error](err); ok {
		err = c.unmaskError(parseErr)
	}
	return c, documents, err
}

// unmaskError rewrites an error about the masked text, so that it has the template's own lines and expressions.
func (c *compiler) unmaskError(err *document.Error) error {
	cause := regexp.MustCompile(`line \d+$`).ReplaceAllStringFunc(err.Err.Error(), func(mention string) string {
		line, _ := strconv.Atoi(strings.TrimPrefix(mention, "line "))
		return "line " + strconv.Itoa(c.mask.line(line))
	})
	return document.Errorf(document.Position{File: c.origin.File, Line: c.mask.line(err.At.Line)}, "%s", c.unmask(cause))
}

func newCompiler(file string, m *mask, b *budget) *compiler {
	return &compiler{mask: m, origin: &document.Origin{File: file}, expressions: map[string]*expr.Expr{}, budget: b}
}

// unmask returns a scalar as its author wrote it.
func (c *compiler) unmask(scalar string) string {
	var text strings.Builder
	for _, p := range c.mask.pieces(scalar) {
		if p.isExpression {
			p.text = "${" + p.text + "}"
		}
		text.WriteString(p.text)
	}
	return text.String()
}

func (c *compiler) place(n *document.Node) place {
	return place{c.origin, int32(c.mask.line(int(n.Line)))}
}

// compile returns nil for a node that is absent.
func (c *compiler) compile(n *document.Node) (term, error) {
	if n == nil {
		return nil, nil
	}
	at := c.place(n)
	if err := c.budget.spend(nodeCost + len(n.Text)); err != nil {
		return nil, at.wrap(err)
	}
	switch {
	case n.Kind == document.Map:
		return c.compileMap(n)
	case n.Kind == document.List:
		items, err := c.compileAll(n.Items)
		return &sequence{at, items}, err
	case strings.Contains(n.Text, c.mask.marker):
		return c.compileText(n.Text, at)
	}
	return &literal{at, at.node(n.Kind, n.Text)}, nil
}

func (c *compiler) compileAll(nodes []*document.Node) ([]term, error) {
	terms := make([]term, len(nodes))
	for i, n := range nodes {
		var err error
		if terms[i], err = c.compile(n); err != nil {
			return nil, err
		}
	}
	return terms, nil
}

func (c *compiler) compileText(text string, at place) (term, error) {
	s := &scalar{place: at}
	var around strings.Builder
	var expressions []part
	for _, p := range c.mask.pieces(text) {
		if !p.isExpression {
			s.parts = append(s.parts, part{text: p.text})
			around.WriteString(p.text)
			continue
		}
		e := part{text: p.text, expression: c.expressions[p.text], at: document.Position{File: c.origin.File, Line: p.line}}
		if e.expression == nil {
			err := c.budget.spend(expressionCost * len(p.text))
			if err == nil {
				e.expression, err = expr.Parse(p.text)
			}
			if err != nil {
				return nil, e.wrap(err)
			}
			c.expressions[p.text] = e.expression
		}
		s.parts = append(s.parts, e)
		expressions = append(expressions, e)
	}
	if len(expressions) == 0 {
		return &literal{at, at.node(document.String, around.String())}, nil
	}
	s.whole = len(expressions) == 1 && around.Len() == 0
	if s.whole {
		return s, nil
	}
	return s, refuseBareNumbers(s)
}

// refuseBareNumbers catches a ${1} that is meant for a shell or a regular expression.
// If it is the whole scalar, only a single digit is refused.
func refuseBareNumbers(t term) error {
	switch t := t.(type) {
	case *sequence:
		for _, item := range t.items {
			if err := refuseBareNumbers(item); err != nil {
				return err
			}
		}
	case *scalar:
		for _, p := range t.parts {
			if p.expression == nil || !p.expression.IsBareNumber() {
				continue
			}
			if number := strings.TrimSpace(p.text); !t.whole || len(number) == 1 {
				return p.wrap(fmt.Errorf("this would be the number itself; write $${%s} for a literal ${%[1]s}", number))
			}
		}
	}
	return nil
}

// compileEntries compiles the ordinary keys of a map.
func (c *compiler) compileEntries(fields []document.Field, at place) (*mapping, error) {
	m := &mapping{place: at, entries: make([]entry, len(fields))}
	for i, f := range fields {
		e := &m.entries[i]
		e.place = c.place(f.Value)
		var err error
		if e.key, err = c.plainKey(f.Key, e.place); err != nil {
			return nil, err
		}
		if strings.Contains(e.key, c.mask.marker) {
			key, err := c.compileText(e.key, e.place)
			if err != nil {
				return nil, err
			}
			e.computed, _ = key.(*scalar)
			if e.computed == nil { // It had only an escape, such as $${.
				e.key = c.unmask(e.key)
			}
		}
		if e.value, err = c.compile(f.Value); err != nil {
			return nil, err
		}
		if err := refuseBareNumbers(e.value); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// plainKey takes the escape off $$name, and refuses a key that looks like a directive.
func (c *compiler) plainKey(key string, at place) (string, error) {
	switch {
	case !strings.HasPrefix(key, "$") || passesThrough(key):
		return key, nil
	case strings.HasPrefix(key, "$$"):
		return key[1:], nil
	case isHookSetting(key):
		return "", at.errorf("%s belongs at the top of a document in hooks/", key)
	case isDirective(key):
		return "", at.errorf("%s is not allowed here; write $%[1]s for a key of that name", key)
	}
	return "", at.errorf("unknown directive %s; write $%[1]s for a key of that name", document.Printable(c.unmask(key)))
}

// passesThrough reports whether a key is one of JSON Schema or of a strategic merge patch. Those start with $, and need no escape.
func passesThrough(key string) bool {
	switch key {
	case "$ref", "$schema", "$id", "$defs", "$comment", "$anchor", "$dynamicRef", "$dynamicAnchor", "$vocabulary",
		"$patch", "$retainKeys":
		return true
	}
	return strings.HasPrefix(key, "$setElementOrder/") || strings.HasPrefix(key, "$deleteFromPrimitiveList/")
}
