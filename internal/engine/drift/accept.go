package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// Leaves reports whether a write must leave the running value at path alone.
func (e *Examination) Leaves(path diff.Path) bool { return e.leaves(diff.Change{Path: path}) }

func (e *Examination) leaves(c diff.Change) bool {
	return e.ignored.MatchChange(c) || isRestart(c.Path)
}

// Hold returns the state, normalized, with the running value in each field that
// a write must leave alone, and reports whether there was such a field.
func (e *Examination) Hold() (object.Object, bool) {
	if !e.Running.Exists() {
		return e.state, false
	}
	held := slices.DeleteFunc(e.differences(), func(c diff.Change) bool { return !e.leaves(c) && !e.spares(c) })
	return object.Object{Node: diff.Patch(e.state.Node, held)}, len(held) > 0
}

// spares reports whether a difference stays because it was not selected, or because the policy
// accepts it. A field that the package changes is written whatever the policy says.
func (e *Examination) spares(c diff.Change) bool {
	if !e.selected(c) {
		return true
	}
	if e.entryFor(c) == nil {
		return false
	}
	whole := e.wholeField(c.Path)
	_, before := manifest.Locate(whole, e.state.Node, e.before.Node, e.Type)
	return e.before.Exists() && document.Equal(before, whole.InOld(e.state.Node))
}

// wholeField cuts a path that leads into an atomic value.
func (e *Examination) wholeField(path diff.Path) diff.Path { return path[:len(e.fieldInState(path))] }

// SparesAbsence reports whether an object that is missing is to stay so.
func (e *Examination) SparesAbsence() bool {
	return e.ignoresAbsence() || e.AcceptsAbsence() != nil
}

func (e *Examination) ignoresAbsence() bool {
	id := e.Ref().ID()
	unselected := len(e.options.Only) > 0 && !e.options.Only.Covers(e.Ref())
	return unselected || e.options.Ignore.Patterns(id).Match(nil) || optsOut(e.State)
}

// overlap reports whether one path is the other, or lies inside it.
func overlap(a, b diff.Path) bool {
	common := min(len(a), len(b))
	return a[:common].Dotted() == b[:common].Dotted()
}

// Accept returns the accepted form of the state: the server's answer to its
// apply, cut to the fields that the manifest sets, with atomic values whole.
// A field that the manifest has and the accepted form lacks was dropped.
//
// Where the write left a running value alone, the manifest's is noted instead.
// The difference must show again once it is no longer ignored or autoscaled.
func (e *Examination) Accept(answer object.Object) object.Object {
	accepted := cut(e.state.Node, answer.Node, e.Type)
	if e.Running.Exists() {
		var spared []diff.Change
		if len(e.policy)+len(e.options.Only) > 0 {
			spared = slices.DeleteFunc(e.differences(), func(c diff.Change) bool { return !e.spares(c) })
		}
		accepted = diff.Patch(accepted, slices.DeleteFunc(manifest.Compare(accepted, e.state.Node, e.Type), func(c diff.Change) bool {
			wasSpared := slices.ContainsFunc(spared, func(s diff.Change) bool { return overlap(e.wholeField(s.Path), c.Path) })
			return !wasSpared && !e.ignored.MatchChange(c) && !e.exempt(c.Path)
		}))
	}
	return object.Object{Node: accepted}.SetText(answer.UID(), "metadata", "uid")
}

func cut(state, answer *document.Node, t *schema.Type) *document.Node {
	switch {
	case state.Is(document.Null) && !answer.Is(document.Null):
		return nil
	case manifest.Whole(answer, t) || state.Kind != answer.Kind:
		return answer
	case answer.Kind == document.Map:
		fields := make([]document.Field, len(state.Fields))
		for i, f := range state.Fields {
			fields[i] = document.Field{Key: f.Key, Value: cut(f.Value, answer.Get(f.Key), t.Field(f.Key))}
		}
		return document.NewMap(fields...)
	}
	var items []*document.Node
	for _, pair := range manifest.Pairs(t, state.Items, answer.Items) {
		if pair.Old != diff.None && pair.New != diff.None {
			items = append(items, cut(state.Items[pair.Old], answer.Items[pair.New], t.Item()))
		}
	}
	return document.NewList(items...)
}
