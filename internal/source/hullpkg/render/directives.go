package render

import (
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/hullpkg/expr"
)

// A conditional is $if.
type conditional struct {
	place
	condition, then, otherwise term
	// bare says that there is no $then, and the rest of the map takes its place.
	bare bool
}

// onlyGuards reports whether the $if has neither $then nor $else, and so only keeps or omits its map.
func (c *conditional) onlyGuards() bool { return c.bare && c.otherwise == nil }

func (c *conditional) eval(r *renderer, scope *expr.Scope) (result, error) {
	value, inputs, err := r.operand(c.condition, scope)
	if err != nil {
		return result{}, err
	}
	if expr.Truthy(value) {
		return r.branch(c.then, scope, inputs)
	}
	return r.branch(c.otherwise, scope, inputs)
}

// branch evaluates a chosen term, and counts the values that chose it among its inputs.
func (r *renderer) branch(t term, scope *expr.Scope, chosenBy []document.Input) (result, error) {
	if t == nil {
		return result{}, nil
	}
	res, err := t.eval(r, scope)
	if res.node != nil && len(chosenBy) > 0 {
		chosen := *res.node
		chosen.Origin = &document.Origin{File: chosen.Origin.File, Inputs: union(chosen.Origin.Inputs, chosenBy)}
		res.node = &chosen
	}
	return res, err
}

// A selection is $switch.
type selection struct {
	place
	subject, cases, otherwise term
}

func (s *selection) eval(r *renderer, scope *expr.Scope) (result, error) {
	value, inputs, err := r.operand(s.subject, scope)
	if err != nil {
		return result{}, err
	}
	if value != nil && !value.IsScalar() {
		return result{}, s.errorf("$switch needs a scalar, not a %s", value.Kind)
	}
	chosen, err := s.choose(r, scope, value.GetText())
	if err != nil {
		return result{}, err
	}
	return r.branch(chosen, scope, inputs)
}

func (s *selection) choose(r *renderer, scope *expr.Scope, text string) (term, error) {
	if written, ok := s.cases.(*mapping); ok {
		for i := range written.entries {
			e := &written.entries[i]
			key, present, err := e.name(r, scope)
			if err != nil {
				return nil, err
			}
			if present && key == text {
				return e.value, nil
			}
		}
		return s.otherwise, nil
	}
	cases, inputs, err := r.operand(s.cases, scope)
	switch {
	case err != nil:
		return nil, err
	case cases == nil || cases.Kind == document.Null:
		return s.otherwise, nil
	case cases.Kind != document.Map:
		return nil, s.cases.where().errorf("$cases needs a map, not a %s", cases.Kind)
	case cases.Get(text) == nil:
		return s.otherwise, nil
	}
	at := s.cases.where()
	value, err := r.copyAt(cases.Get(text), at.with(union(inputsOf(cases.Get(text)), inputs)))
	return &literal{at, value}, at.wrap(err)
}

// An inclusion is $include.
type inclusion struct {
	place
	name term
}

func (i *inclusion) eval(r *renderer, scope *expr.Scope) (result, error) {
	name, _, err := r.operand(i.name, scope)
	if err != nil {
		return result{}, err
	}
	if name.GetText() == "" {
		return result{}, i.errorf("$include needs the name of a partial")
	}
	partial, err := r.enter(name.Text, i)
	if err != nil {
		return result{}, i.wrap(err)
	}
	defer r.leave()
	res, err := partial.eval(r, scope)
	return result{node: res.node, splices: true}, err
}

// A frame is one step of the trail, like a frame of a call stack: an iteration of a loop, or a partial.
type frame struct {
	by term
	// index and element say which iteration it is. The element of a map is its key.
	index   int
	element *document.Node
	partial string
}

func (r *renderer) leave() { r.trail = r.trail[:len(r.trail)-1] }

// enter finds a partial and puts it on the trail. The caller must leave.
func (r *renderer) enter(name string, by term) (term, error) {
	partial := r.partials[name]
	if partial == nil {
		return nil, unknownPartial(name)
	}
	var chain []string
	for _, t := range r.trail {
		if t.element == nil {
			chain = append(chain, t.partial)
		}
	}
	if start := slices.Index(chain, name); start >= 0 {
		cycle := strings.Join(append(chain[start:], name), " → ")
		return nil, fmt.Errorf("partials include each other in a cycle: %s", document.Printable(cycle))
	}
	if len(chain) == MaxIncludeDepth {
		return nil, fmt.Errorf("partials nest deeper than the limit of %d", MaxIncludeDepth)
	}
	if err := r.output.spend(nodeCost); err != nil {
		return nil, err
	}
	r.trail = append(r.trail, frame{by: by, partial: name})
	return partial, nil
}

func unknownPartial(name string) error {
	if expr.StartsWithRoot(name) {
		return fmt.Errorf("unknown partial %q; write ${%s} to take the name from a value", name, document.Printable(name))
	}
	return fmt.Errorf("unknown partial %q; partials are the top-level keys of templates/_*.yaml", name)
}

// An extension is a directive with ordinary keys beside it.
type extension struct {
	place
	directive string
	base      term
	own       *mapping
}

func (e *extension) eval(r *renderer, scope *expr.Scope) (result, error) {
	base, err := e.base.eval(r, scope)
	if err != nil {
		return result{}, err
	}
	if base.node != nil && base.node.Kind != document.Map {
		return result{}, e.errorf("%s has keys beside it, so it must give a map, not a %s", e.directive, base.node.Kind)
	}
	own, err := e.own.eval(r, scope)
	if err != nil {
		return result{}, err
	}
	return result{node: own.node.WithFields(slices.Concat(base.node.Entries(), own.node.Fields))}, nil
}
