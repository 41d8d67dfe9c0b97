package standin

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// CopyRandomFields copies the random fields of a render into its render with stand-ins. A field is random if repeat,
// a second render of the same input, differs there.
//
// A chart generates new certificates and passwords for a new revision. The render with stand-ins
// has fixed random values, so without this [Align] would not see those fields change.
func CopyRandomFields(rendered, repeat *release.Content) {
	first, again := object.Index(objectsOf(rendered)), object.Index(objectsOf(repeat))
	pairs := rendered.Secrecy.StandIns.Objects
	for i, p := range pairs {
		if id := p.Of.ID(); first[id].Exists() {
			pairs[i].Object.Node = withRandomFields(p.Object.Node, first[id].Node, again[id].Node)
		}
	}
}

// withRandomFields returns standIn with the value of first wherever first and again differ.
func withRandomFields(standIn, first, again *document.Node) *document.Node {
	switch {
	case document.Equal(first, again):
		return standIn
	case allMaps(standIn, first, again):
		for _, f := range first.Entries() {
			standIn = standIn.With(f.Key, withRandomFields(standIn.Get(f.Key), f.Value, again.Get(f.Key)))
		}
		return standIn
	case first.Is(document.List) && len(standIn.Elements()) == len(first.Items):
		items := make([]*document.Node, len(first.Items))
		for i, item := range first.Items {
			items[i] = withRandomFields(standIn.At(i), item, again.At(i))
		}
		return first.WithItems(items)
	}
	return first
}

func allMaps(nodes ...*document.Node) bool {
	return !slices.ContainsFunc(nodes, func(n *document.Node) bool { return !n.Is(document.Map) })
}
