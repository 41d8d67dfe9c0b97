package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
	"hull.dev/hull/internal/kube/schema"
)

// Accept returns the accepted form of the state. That is the server's answer to its
// apply, cut to the fields that the manifest sets, with atomic values whole.
// A field that the manifest has and the accepted form lacks was dropped by the server.
func (e *Examination) Accept(answer object.Object) object.Object {
	accepted := cutTo(e.state.Node, answer.Node, e.Type)
	if e.Running.Exists() {
		accepted = e.withManifestValues(accepted)
	}
	return object.Object{Node: accepted}.SetText(answer.UID(), "metadata", "uid")
}

// withManifestValues puts the manifest's value into an accepted form wherever the write left a running value alone.
// Otherwise the edit would count as the server's doing, and would not show again once it is no longer ignored or autoscaled.
func (e *Examination) withManifestValues(accepted *document.Node) *document.Node {
	var tolerated []diff.Change
	if len(e.policy) > 0 || len(e.options.Only) > 0 {
		tolerated = slices.DeleteFunc(e.differences(), func(c diff.Change) bool { return !e.isTolerated(c) })
	}
	wasLeftAlone := func(c diff.Change) bool {
		if e.ignored.MatchChange(c) || e.exempt(c.Path) {
			return true
		}
		return slices.ContainsFunc(tolerated, func(t diff.Change) bool { return overlap(e.wholeField(t.Path), c.Path) })
	}
	toManifest := manifest.Compare(accepted, e.state.Node, e.Type)
	return diff.Patch(accepted, slices.DeleteFunc(toManifest, func(c diff.Change) bool { return !wasLeftAlone(c) }))
}

// cutTo returns the parts of the server's answer that the state sets.
func cutTo(state, answer *document.Node, t *schema.Type) *document.Node {
	switch {
	case state.Is(document.Null) && !answer.Is(document.Null):
		return nil // Null sets nothing.
	case manifest.Whole(answer, t) || state.Kind != answer.Kind:
		return answer
	case answer.Kind == document.Map:
		fields := make([]document.Field, len(state.Fields))
		for i, f := range state.Fields {
			fields[i] = document.Field{Key: f.Key, Value: cutTo(f.Value, answer.Get(f.Key), t.Field(f.Key))}
		}
		return document.NewMap(fields...)
	}
	var items []*document.Node
	for _, pair := range manifest.Pairs(t, state.Items, answer.Items) {
		if pair.Old != diff.None && pair.New != diff.None {
			items = append(items, cutTo(state.Items[pair.Old], answer.Items[pair.New], t.Item()))
		}
	}
	return document.NewList(items...)
}
