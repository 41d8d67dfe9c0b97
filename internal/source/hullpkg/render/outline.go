package render

import (
	"context"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Outline is what a template says in all of its branches, whether they are taken or not.
type Outline struct {
	Expressions []Expression
	// Variables are the names that loops give their elements.
	Variables []string
}

// Expression is the inside of a ${…}, not yet parsed.
type Expression struct {
	Source string
	At     document.Position
	// Decides says that it is the operand of $if, $each or $switch.
	Decides bool
}

// OutlineOf reads a template without evaluating it. Comments are left out.
func OutlineOf(ctx context.Context, file string, data []byte) (Outline, error) {
	c, documents, err := parse(file, data, &budget{ctx: ctx})
	if err != nil {
		return Outline{}, err
	}
	var o Outline
	for n := range document.NewList(documents...).All() {
		for _, item := range n.Items {
			o.add(file, c.mask.pieces(item.Text))
		}
		for _, f := range n.Fields {
			o.add(file, c.mask.pieces(f.Key))
			for _, e := range o.add(file, c.mask.pieces(f.Value.Text)) {
				o.Expressions[e].Decides = slices.Contains([]string{"$if", "$each", "$switch"}, f.Key)
			}
			if f.Key == "$as" {
				o.Variables = append(o.Variables, strings.TrimPrefix(c.unmask(f.Value.Text), "$"))
			}
		}
	}
	return o, nil
}

// OutlineOfText reads text that is not YAML, as far as its expressions are closed.
func OutlineOfText(file, text string) Outline {
	var o Outline
	m, _ := maskText(file, text)
	o.add(file, m.hidden)
	return o
}

// add returns the indexes of the expressions that it has added.
func (o *Outline) add(file string, pieces []piece) (added []int) {
	for _, p := range pieces {
		if p.isExpression {
			added = append(added, len(o.Expressions))
			o.Expressions = append(o.Expressions, Expression{Source: p.text, At: document.Position{File: file, Line: p.line}})
		}
	}
	return added
}
