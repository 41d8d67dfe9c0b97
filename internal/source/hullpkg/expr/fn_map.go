package expr

import (
	"fmt"
	"slices"

	"hull.dev/hull/internal/data/document"
)

func mapFunctions() []function {
	return []function{
		{names: "dict", takes: "item...", inPairs: true, run: dict},
		{names: "get", takes: "map|null text", selects: true, run: func(c call) (*document.Node, error) {
			return orNull(c.args[0].Get(c.text(1))), nil
		}},
		{names: "dig", takes: "map|null text any any...", selects: true, run: dig},
		{names: "hasKey", takes: "map text", run: has},
		{names: "keys", takes: "map", run: func(c call) (*document.Node, error) {
			return listOf(c.args[0].Fields, func(f document.Field) *document.Node { return f.Value.WithText(f.Key) }), nil
		}},
		{names: "values", takes: "map", run: func(c call) (*document.Node, error) {
			return listOf(c.args[0].Fields, func(f document.Field) *document.Node { return f.Value }), nil
		}},
		{names: "set", takes: "map text item", run: func(c call) (*document.Node, error) {
			return c.args[0].With(c.text(1), c.args[2]), nil
		}},
		{names: "unset omit", takes: "map text...", run: keepingKeys(otherKeys)},
		{names: "pick pickv", takes: "map text...", run: keepingKeys(namedKeys)},
		{names: "merge", takes: "map|null any...", run: checked(spendOnText, merging(firstWins))},
		{names: "mergeOverwrite", takes: "map|null any...", run: checked(spendOnText, merging(lastWins))},
		// Nothing can change a tree, so it is its own copy.
		{names: "deepCopy", takes: "any", selects: true, run: func(c call) (*document.Node, error) { return c.args[0], nil }},
		{names: "deepEqual", takes: "any any", run: comparing("==")},
	}
}

func dict(c call) (*document.Node, error) {
	fields := make([]document.Field, 0, len(c.args)/2)
	for pair := range slices.Chunk(c.args, 2) {
		key, err := aScalar.accept(orNull(pair[0]))
		if err != nil {
			return nil, fmt.Errorf("each key %w", err)
		}
		fields = append(fields, document.Field{Key: key.Text, Value: pair[1]})
	}
	return document.NewMap(fields...), nil
}

func dig(c call) (*document.Node, error) {
	found := c.args[0]
	last := len(c.args) - 1
	for i := 1; i < last; i++ {
		if _, err := aScalar.accept(c.args[i]); err != nil {
			return nil, fmt.Errorf("each key %w", err)
		}
		if _, err := aMapOrNull.accept(found); err != nil {
			return nil, fmt.Errorf("the value under key %d %w", i-1, err)
		}
		found = found.Get(c.text(i))
		if found == nil {
			return c.args[last], nil
		}
	}
	return found, nil
}

const (
	namedKeys, otherKeys = true, false
	lastWins, firstWins  = true, false
)

// keepingKeys keeps the keys that are named, or those that are not.
func keepingKeys(named bool) body {
	return func(c call) (*document.Node, error) {
		return c.args[0].WithFields(slices.DeleteFunc(slices.Clone(c.args[0].Fields), func(f document.Field) bool {
			return slices.ContainsFunc(c.args[1:], func(key *document.Node) bool { return key.Text == f.Key }) != named
		})), nil
	}
}

func merging(overwrite bool) body {
	return checked(argumentsFit, func(c call) (*document.Node, error) {
		merged := c.args[0]
		if merged.Kind == document.Null {
			merged = document.NewMap()
		}
		for i := 1; c.has(i); i++ {
			other, err := mapOrJSON(c.args[i])
			if err != nil {
				return nil, fmt.Errorf("%s %w", argumentName(i), err)
			}
			merged = merge(merged, other, overwrite)
		}
		return merged, nil
	})
}

func mapOrJSON(n *document.Node) (*document.Node, error) {
	if n.Kind == document.String {
		var err error
		if n, err = parseJSON(n.Text); err != nil {
			return nil, fmt.Errorf("must be a map or JSON text: %w", err)
		}
	}
	return aMapOrNull.accept(n)
}

func merge(subject, other *document.Node, overwrite bool) *document.Node {
	// Of two fields with one key, the later is kept.
	fields := slices.Clone(subject.Fields)
	for _, f := range other.Fields {
		switch own := subject.Get(f.Key); {
		case own.Is(document.Map) && f.Value.Is(document.Map):
			fields = append(fields, document.Field{Key: f.Key, Value: merge(own, f.Value, overwrite)})
		case overwrite || own.IsZero():
			fields = append(fields, f)
		}
	}
	return subject.WithFields(fields)
}
