package render

import (
	"slices"
	"strconv"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/values"
)

// labelled copies the values so that each node lists itself as its one input.
// The label then travels with the node, through loop variables and functions.
func (r *renderer) labelled(n *document.Node, key string) (*document.Node, error) {
	if err := r.output.spend(nodeCost + len(key) + len(n.Text)); err != nil {
		return nil, &document.Error{At: values.WithoutValue(n.Position()), Err: err}
	}
	out := *n
	if key != "" {
		out.Origin = &document.Origin{File: n.Position().File, Inputs: []document.Input{{Key: key, At: n.Position()}}}
	}
	out.Items, out.Fields = slices.Clone(n.Items), slices.Clone(n.Fields)
	var err error
	for i := 0; i < len(n.Items) && err == nil; i++ {
		out.Items[i], err = r.labelled(n.Items[i], key+"."+strconv.Itoa(i))
	}
	for i := 0; i < len(n.Fields) && err == nil; i++ {
		out.Fields[i].Value, err = r.labelled(n.Fields[i].Value, values.Child(key, n.Fields[i].Key))
	}
	return &out, err
}

// copyAt copies the result of an expression, and gives each of its nodes the
// file and line of at. Below the top, a node that has inputs of its own keeps them.
func (r *renderer) copyAt(n *document.Node, at place) (*document.Node, error) {
	if err := r.spendAt(r.depth, len(n.Text)); err != nil {
		return nil, err
	}
	out := at.node(n.Kind, n.Text)
	if n.IsScalar() {
		return out, nil
	}
	r.depth++
	defer func() { r.depth-- }()
	below := func(child *document.Node) (*document.Node, error) { return r.copyAt(child, at.with(inputsOf(child))) }
	out.Items, out.Fields = slices.Clone(n.Items), slices.Clone(n.Fields)
	var err error
	for i := 0; i < len(n.Items) && err == nil; i++ {
		out.Items[i], err = below(n.Items[i])
	}
	for i := 0; i < len(n.Fields) && err == nil; i++ {
		if err = r.output.spend(len(n.Fields[i].Key)); err == nil {
			out.Fields[i].Value, err = below(n.Fields[i].Value)
		}
	}
	return out, err
}

// with returns the place with other inputs, if any are given.
func (p place) with(inputs []document.Input) place {
	if len(inputs) > 0 {
		p.origin = &document.Origin{File: p.origin.File, Inputs: inputs}
	}
	return p
}

func inputsOf(n *document.Node) []document.Input {
	if n == nil || n.Origin == nil {
		return nil
	}
	return n.Origin.Inputs
}

// union returns the inputs of both lists, up to maxInputs. It changes neither list, and the result shares no memory with more.
func union(inputs, more []document.Input) []document.Input {
	inputs = slices.Clip(inputs)
	for _, input := range more {
		if len(inputs) < maxInputs && !slices.Contains(inputs, input) {
			inputs = append(inputs, input)
		}
	}
	return inputs
}

// withoutValues takes the values out of positions such as --set a=b. It is for a map's key, which may be printed where its value may not.
func withoutValues(inputs []document.Input) []document.Input {
	inputs = slices.Clone(inputs)
	for i := range inputs {
		inputs[i].At = values.WithoutValue(inputs[i].At)
	}
	return inputs
}
