package expr

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Lists and maps never pass through Sprig, whose Go values would lose the
// spelling of numbers and the place where each item was written.
func listFunctions() []function {
	return []function{
		{names: "list tuple", takes: "item...", run: func(c call) (*document.Node, error) {
			return document.NewList(present(c.args)...), nil
		}},
		{names: "first", takes: "list", selects: true, run: func(c call) (*document.Node, error) {
			return orNull(c.args[0].At(0)), nil
		}},
		{names: "last", takes: "list", selects: true, run: func(c call) (*document.Node, error) {
			return orNull(c.args[0].At(len(c.args[0].Items) - 1)), nil
		}},
		{names: "rest", takes: "list", run: rearranging(func(items, _ nodes) nodes { return items[min(1, len(items)):] })},
		{names: "initial", takes: "list", run: rearranging(func(items, _ nodes) nodes { return items[:max(len(items)-1, 0)] })},
		{names: "append", takes: "list item...", run: rearranging(appended)},
		{names: "prepend", takes: "list item...", run: rearranging(prepended)},
		{names: "reverse", takes: "list", run: rearranging(reversed)},
		{names: "compact", takes: "list", run: rearranging(func(items, _ nodes) nodes {
			return slices.DeleteFunc(items, (*document.Node).IsZero)
		})},
		{names: "uniq", takes: "list", run: checked(argumentsFit, rearranging(unique))},
		{names: "without", takes: "list any...", run: checked(argumentsFit, rearranging(without))},
		{names: "concat", takes: "list|null list|null...", run: checked(argumentsFit, rearranging(concatenate))},
		{names: "slice", takes: "list int? int?", run: slice},
		{names: "chunk", takes: "list int", run: chunk},
		{names: "pluck", takes: "list text", run: pluck},
		{names: "sortAlpha", takes: "list", run: sortAlpha},
		{names: "sortNumeric", takes: "list", run: sortNumeric},
		{names: "join", takes: "list|null text?", run: join},
		{names: "has", takes: "any any", run: has},
		{names: "len", takes: "any", run: length},
	}
}

type nodes = []*document.Node

// argumentsFit guards a function that walks its arguments to the bottom.
func argumentsFit(c call) error { return checkTrees(c.args...) }

// rearranging gives change a copy of the subject's items, and the other arguments.
func rearranging(change func(items, args nodes) nodes) body {
	return func(c call) (*document.Node, error) {
		return c.args[0].WithItems(change(slices.Clone(c.args[0].Items), c.args[1:])), nil
	}
}

// present drops the arguments that are omitted.
func present(args nodes) nodes {
	return slices.DeleteFunc(args, func(n *document.Node) bool { return n == nil })
}

func withoutNulls(items nodes) nodes {
	return slices.DeleteFunc(slices.Clone(items), func(n *document.Node) bool { return n.Kind == document.Null })
}

func includes(items nodes, wanted *document.Node) bool {
	return slices.ContainsFunc(items, func(item *document.Node) bool { return equal(item, wanted) })
}

func appended(items, more nodes) nodes  { return append(items, present(more)...) }
func prepended(items, more nodes) nodes { return slices.Concat(present(more), items) }

func reversed(items, _ nodes) nodes {
	slices.Reverse(items)
	return items
}

func unique(items, _ nodes) nodes {
	seen := make(map[string]bool, len(items))
	return slices.DeleteFunc(items, func(item *document.Node) bool {
		fingerprint := string(item.AppendFingerprint(nil))
		repeated := seen[fingerprint]
		seen[fingerprint] = true
		return repeated
	})
}

func without(items, unwanted nodes) nodes {
	return slices.DeleteFunc(items, func(item *document.Node) bool { return includes(unwanted, item) })
}

func concatenate(items, lists nodes) nodes {
	for _, list := range lists {
		items = append(items, list.Items...)
	}
	return items
}

func slice(c call) (*document.Node, error) {
	items := c.args[0].Items
	if len(items) == 0 {
		return c.args[0], nil
	}
	from, to := c.intOr(1, 0), c.intOr(2, len(items))
	inRange := from >= 0 && to <= len(items)
	if !inRange || from > to {
		return nil, fmt.Errorf("the bounds must be in order and between 0 and %d, the list's length", len(items))
	}
	return c.args[0].WithItems(items[from:to:to]), nil
}

func chunk(c call) (*document.Node, error) {
	if c.int(1) < 1 {
		return nil, errors.New("the size must be at least 1")
	}
	return listOf(slices.Collect(slices.Chunk(c.args[0].Items, c.int(1))), c.args[0].WithItems), nil
}

func pluck(c call) (*document.Node, error) {
	var found nodes
	for _, item := range c.args[0].Items {
		if _, err := aMapOrNull.accept(item); err != nil {
			return nil, fmt.Errorf("each item %w", err)
		}
		found = append(found, item.Get(c.text(1)))
	}
	return document.NewList(present(found)...), nil
}

func sortAlpha(c call) (*document.Node, error) {
	items := withoutNulls(c.args[0].Items)
	for i, item := range items {
		if !item.IsScalar() {
			return nil, fmt.Errorf("each item %w", mustBe("text", item))
		}
		items[i] = asString(item)
	}
	slices.SortStableFunc(items, func(a, b *document.Node) int { return strings.Compare(a.Text, b.Text) })
	return c.args[0].WithItems(items), nil
}

func sortNumeric(c call) (*document.Node, error) {
	items := slices.Clone(c.args[0].Items)
	values := make(map[*document.Node]*big.Rat, len(items))
	for _, item := range items {
		value, err := exact(item)
		if err != nil {
			return nil, fmt.Errorf("each item %w", err)
		}
		values[item] = value
	}
	slices.SortStableFunc(items, func(a, b *document.Node) int { return values[a].Cmp(values[b]) })
	return c.args[0].WithItems(items), nil
}

func join(c call) (*document.Node, error) {
	separator := ","
	if c.has(1) {
		separator = c.text(1)
	}
	return joinTexts(withoutNulls(c.args[0].Items), separator)
}

func has(c call) (*document.Node, error) {
	switch subject, wanted := c.args[0], c.args[1]; subject.Kind {
	case document.Map:
		return boolean(wanted.IsScalar() && subject.Get(wanted.Text) != nil), nil
	case document.List, document.Null:
		if err := checkTrees(wanted); err != nil {
			return nil, err
		}
		return boolean(includes(subject.Items, wanted)), nil
	default:
		return nil, fmt.Errorf("the subject %w", mustBe("a list or a map", subject))
	}
}

func length(c call) (*document.Node, error) {
	n := c.args[0]
	if n.Kind == document.Number || n.Kind == document.Bool {
		return nil, fmt.Errorf("the subject %w", mustBe("a list, a map or a string", n))
	}
	return document.NewInt(int64(len(n.Text) + len(n.Items) + len(n.Fields))), nil
}
