package standin

import (
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// Redraw is for the render of a new revision, in which a chart draws its certificates and passwords anew.
// What differs in a repeat of that render is then a change to [Settle], although no stand-in shows it.
func Redraw(rendered, repeat *release.Content) {
	first, again := object.Index(objectsOf(rendered)), object.Index(objectsOf(repeat))
	pairs := rendered.Secrecy.StandIns.Objects
	for i, p := range pairs {
		if id := p.Of.ID(); first[id].Exists() {
			pairs[i].Object.Node = redrawn(p.Object.Node, first[id].Node, again[id].Node)
		}
	}
}

func redrawn(standIn, first, again *document.Node) *document.Node {
	switch {
	case document.Equal(first, again):
		return standIn
	case first.Is(document.Map) && standIn.Is(document.Map) && again.Is(document.Map):
		for _, f := range first.Entries() {
			standIn = standIn.With(f.Key, redrawn(standIn.Get(f.Key), f.Value, again.Get(f.Key)))
		}
		return standIn
	case first.Is(document.List) && len(standIn.Elements()) == len(first.Items):
		items := make([]*document.Node, len(first.Items))
		for i, item := range first.Items {
			items[i] = redrawn(standIn.At(i), item, again.At(i))
		}
		return first.WithItems(items)
	}
	return first
}
