package render

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/hullpkg/expr"
)

// A term is a compiled node of a template.
type term interface {
	eval(r *renderer, scope *expr.Scope) (result, error)
	where() place
}

// A result has no node if the term is omitted.
type result struct {
	node *document.Node
	// splices says that if the node is a list inside a list, its items are inserted there one by one.
	splices bool
}

// A place is a line of a template.
type place struct {
	origin *document.Origin
	line   int32
}

func (p place) where() place { return p }

func (p place) wrap(err error) error {
	if err == nil {
		return nil
	}
	return &document.Error{At: document.Position{File: p.origin.File, Line: int(p.line)}, Err: err}
}

func (p place) errorf(format string, args ...any) error { return p.wrap(fmt.Errorf(format, args...)) }

func (p place) node(kind document.Kind, text string) *document.Node {
	return &document.Node{Kind: kind, Text: text, Line: p.line, Origin: p.origin}
}

func (p place) list(items []*document.Node) *document.Node {
	return &document.Node{Kind: document.List, Items: items, Line: p.line, Origin: p.origin}
}

// distinct makes a map of fields, and refuses a repeated key.
func (p place) distinct(fields []document.Field) (*document.Node, error) {
	slices.SortStableFunc(fields, func(a, b document.Field) int { return strings.Compare(a.Key, b.Key) })
	for i := 1; i < len(fields); i++ {
		if fields[i].Key == fields[i-1].Key {
			return nil, p.errorf("duplicate key %q in this map", fields[i].Key)
		}
	}
	return &document.Node{Kind: document.Map, Fields: fields, Line: p.line, Origin: p.origin}, nil
}

// slot evaluates a term that has a place of its own in the output: a document,
// an item or a map's value. A nil term is omitted.
func (r *renderer) slot(t term, scope *expr.Scope) (result, error) {
	if t == nil {
		return result{}, nil
	}
	if err := r.spendAt(r.depth, 0); err != nil {
		return result{}, t.where().wrap(err)
	}
	r.depth++
	res, err := t.eval(r, scope)
	r.depth--
	// A random value that does not know its field yet fails up to the nearest slot outside any expression.
	isPostponed := err != nil && r.waiting != nil
	if isPostponed && r.unit.term == nil {
		return result{node: r.postpone()}, nil
	}
	return res, err
}

// spendAt counts one value, with the indentation that it takes to print it.
func (r *renderer) spendAt(depth, textBytes int) error {
	if depth > document.MaxDepth {
		return fmt.Errorf("the render nests deeper than the limit of %d levels", document.MaxDepth)
	}
	return r.output.spend(nodeCost + depth + textBytes)
}

// A literal is a scalar without expressions.
type literal struct {
	place
	value *document.Node
}

func (l *literal) eval(r *renderer, _ *expr.Scope) (result, error) {
	return result{node: l.value}, l.wrap(r.output.spend(len(l.value.Text)))
}

// A scalar holds at least one expression.
type scalar struct {
	place
	parts []part
	// whole says that it is one expression and nothing else, and so keeps the result's type.
	whole bool
}

// A part is literal text, or an expression and its source.
type part struct {
	text       string
	expression *expr.Expr
	at         document.Position
}

func (p part) wrap(err error) error {
	const longest = 100
	source := []rune(strings.Join(strings.Fields(p.text), " "))
	if len(source) > longest {
		source = append(source[:longest], '…')
	}
	return document.Errorf(p.at, "${%s}: %w", document.Printable(string(source)), err)
}

func (s *scalar) eval(r *renderer, scope *expr.Scope) (result, error) {
	value, inputs, err := r.operand(s, scope)
	if err != nil || value == nil {
		return result{}, err
	}
	value, err = r.copyAt(value, s.with(union(inputsOf(value), inputs)))
	return result{node: value}, s.wrap(err)
}

// compute evaluates the expressions. The result is not a copy, and may be a node of the values.
func (s *scalar) compute(r *renderer, scope *expr.Scope) (*document.Node, error) {
	var text strings.Builder
	for _, p := range s.parts {
		piece := p.text
		if p.expression != nil {
			value, err := p.expression.Eval(scope, s.whole)
			if err != nil {
				return nil, p.wrap(err)
			}
			if s.whole || value == nil {
				return value, nil
			}
			if piece, err = expr.Text(value); err != nil {
				return nil, p.wrap(err)
			}
		}
		if err := r.computed.spend(len(piece)); err != nil {
			return nil, s.wrap(err)
		}
		text.WriteString(piece)
	}
	return document.NewString(text.String()), nil
}

// operand evaluates a term whose value hull uses, such as the condition of $if. It also returns the values that the term read.
func (r *renderer) operand(t term, scope *expr.Scope) (value *document.Node, inputs []document.Input, err error) {
	outermost := r.unit.term == nil
	start := len(r.reads)
	if outermost {
		r.unit = unit{term: t, frames: len(r.trail)}
	}
	if s, ok := t.(*scalar); ok {
		value, err = s.compute(r, scope)
	} else {
		var res result
		res, err = t.eval(r, scope)
		value = res.node
	}
	inputs = union(nil, r.reads[start:])
	r.reads = r.reads[:start]
	if outermost {
		r.unit = unit{}
	} else {
		r.reads = append(r.reads, inputs...)
	}
	return value, inputs, err
}

// A sequence is a list as it was written.
type sequence struct {
	place
	items []term
}

func (s *sequence) eval(r *renderer, scope *expr.Scope) (result, error) {
	items := make([]*document.Node, 0, len(s.items))
	for _, item := range s.items {
		res, err := r.slot(item, scope)
		switch {
		case err != nil:
			return result{}, err
		case res.splices && res.node.Is(document.List):
			items = append(items, res.node.Items...)
		case res.node != nil:
			items = append(items, res.node)
		}
	}
	return result{node: s.list(items)}, nil
}

// A mapping is the ordinary keys of a map.
type mapping struct {
	place
	entries []entry
}

type entry struct {
	place
	key string
	// computed replaces a key that holds an expression.
	computed *scalar
	value    term
}

func (m *mapping) eval(r *renderer, scope *expr.Scope) (result, error) {
	fields := make([]document.Field, 0, len(m.entries))
	for i := range m.entries {
		e := &m.entries[i]
		key, present, err := e.name(r, scope)
		if err != nil {
			return result{}, err
		}
		if !present {
			continue
		}
		res, err := r.slot(e.value, scope)
		if err != nil {
			return result{}, err
		}
		if res.node != nil {
			fields = append(fields, document.Field{Key: key, Value: res.node})
		}
	}
	n, err := m.distinct(fields)
	return result{node: n}, err
}

// name returns the entry's key. present is false if the key's expression omits the entry.
func (e *entry) name(r *renderer, scope *expr.Scope) (key string, present bool, err error) {
	key = e.key
	if e.computed != nil {
		value, _, err := r.operand(e.computed, scope)
		if err != nil || value == nil {
			return "", false, err
		}
		if key, err = expr.Text(value); err != nil {
			return "", false, e.computed.parts[0].wrap(err)
		}
	}
	return key, true, e.wrap(r.output.spend(len(key)))
}
