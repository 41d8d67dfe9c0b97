package render

import (
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/source/hullpkg/expr"
)

// A loop is $each.
type loop struct {
	place
	collection, yield term
	variable          string
	buildsMap         bool
}

func (l *loop) eval(r *renderer, scope *expr.Scope) (result, error) {
	collection, inputs, err := r.operand(l.collection, scope)
	switch {
	case err != nil:
		return result{}, err
	case collection == nil || collection.Kind == document.Null:
		return result{}, nil
	case collection.IsScalar():
		return result{}, l.errorf("$each needs a list or a map, not a %s", collection.Kind)
	}
	// The elements of a collection that is written out have their inputs already.
	computedFrom := l.place
	if _, computed := l.collection.(*scalar); computed {
		computedFrom = l.with(inputs)
	}

	var items []*document.Node
	var fields []document.Field
	for index := range len(collection.Items) + len(collection.Fields) {
		inner, element, err := l.bind(r, scope, collection, index, computedFrom)
		if err != nil {
			return result{}, l.wrap(err)
		}
		r.trail = append(r.trail, frame{by: l, index: index, element: element})
		var res result
		if l.buildsMap {
			res, err = l.yield.eval(r, inner)
			fields = append(fields, res.node.Entries()...)
		} else {
			res, err = r.slot(l.yield, inner)
			items = append(items, itemsOrSelf(res.node)...)
		}
		r.leave()
		if err != nil {
			return result{}, err
		}
	}
	if l.buildsMap {
		n, err := l.with(inputs).distinct(fields)
		return result{node: n}, err
	}
	return result{node: l.with(inputs).list(items), splices: true}, nil
}

// bind returns the scope of one iteration, and its item or key.
func (l *loop) bind(r *renderer, scope *expr.Scope, collection *document.Node, index int, from place) (*expr.Scope, *document.Node, error) {
	err := r.iterations.spend(1)
	if err != nil {
		return nil, nil, err
	}
	value := collection.At(index)
	if value == nil {
		value = collection.Fields[index].Value
	}
	if len(inputsOf(value)) == 0 && len(from.origin.Inputs) > 0 {
		if value, err = r.copyAt(value, from); err != nil {
			return nil, nil, err
		}
	}
	scope = scope.With("$index", document.NewInt(int64(index)))
	if collection.Kind == document.List {
		return scope.With(l.variable, value), value, nil
	}
	key := l.with(withoutValues(inputsOf(value))).node(document.String, collection.Fields[index].Key)
	pair := key.WithFields([]document.Field{{Key: "key", Value: key}, {Key: "value", Value: value}})
	return scope.With("$key", key).With("$value", value).With(l.variable, pair), key, nil
}
