package diffreport

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/compare"
	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// members builds a JSON object, whose keys come out sorted.
type members []document.Field

func (m members) with(key string, value *document.Node) members {
	return append(m, document.Field{Key: key, Value: value})
}

func (m members) withIf(applies bool, key string, value *document.Node) members {
	if !applies {
		return m
	}
	return m.with(key, value)
}

func (m members) node() *document.Node { return document.NewMap(m...) }

func number(i int) *document.Node { return document.NewInt(int64(i)) }

// AsJSON returns what Write prints as JSON.
func AsJSON(report compare.Report) *document.Node {
	var changes []*document.Node
	for _, section := range report.Sections {
		for _, c := range section.Changes {
			changes = append(changes, changeAsJSON(section, c))
		}
	}
	s := compare.Summarize(report.Sections...)
	summary := members{}.
		with("added", number(s.Added)).
		with("removed", number(s.Removed)).
		with("modified", number(s.Modified)).
		with("total", number(s.Total()))
	return members{}.with("changes", document.NewList(changes...)).with("summary", summary.node()).node()
}

func changeAsJSON(section compare.Section, c diff.Change) *document.Node {
	// The path of an item that is added by key has no index, and datadiff patch needs one.
	last := c.Path.Last()
	addedByKey := last.ID != nil && last.Old == diff.None
	return members{}.
		with("type", document.NewString(string(c.Type))).
		with("path", document.NewString(c.Path.String())).
		with("segments", segments(c.Path)).
		with("old", cmp.Or(c.Old, document.NewNull())).
		with("new", cmp.Or(c.New, document.NewNull())).
		withIf(section.File != "", "file", document.NewString(section.File)).
		withIf(section.Document != "", "document", document.NewString(section.Document)).
		withIf(addedByKey, "index", number(last.New)).
		with("moved", moved(c.Move)).
		withIf(c.Order, "order", document.NewBool(true)).
		withIf(c.Masked, "masked", document.NewBool(true)).
		node()
}

// moved spells [diff.Change.Move]. For most changes it returns nil, which leaves the member out.
func moved(move *diff.Change) *document.Node {
	if move == nil {
		return nil
	}
	return members{}.with("old", move.Old).with("new", move.New).node()
}

// segments spells a path for programs: a string for a key, a number for an index, and a map for an item's key fields.
func segments(path diff.Path) *document.Node {
	items := make([]*document.Node, len(path))
	for i, step := range path {
		switch {
		case !step.IsItem:
			items[i] = document.NewString(step.Key)
		case step.ID == nil:
			items[i] = number(step.Index())
		default:
			items[i] = document.NewMap(slices.Clone(step.ID)...)
		}
	}
	return document.NewList(items...)
}
