package pack

import (
	"strings"

	"hull.dev/hull/internal/data/document"
)

// A key under layers.NAME that starts with ! is a pin. Its value wins over the defaults of every
// later layer and of the root package. Only a profile, an environment or a flag overrides it.

// unmarked takes the ! off the keys of a layer's values. Those under layers
// keep theirs until the layer that they are meant for is added.
func unmarked(layerValues *document.Node) *document.Node {
	return unmark(layerValues.With("layers", nil)).With("layers", layerValues.Get("layers"))
}

func unmark(n *document.Node) *document.Node {
	switch n.Kind {
	case document.List:
		items := make([]*document.Node, len(n.Items))
		for i, item := range n.Items {
			items[i] = unmark(item)
		}
		return n.WithItems(items)
	case document.Map:
		var plain, marked []document.Field
		for _, f := range n.Fields {
			if key, pin := strings.CutPrefix(f.Key, "!"); pin {
				marked = append(marked, document.Field{Key: key, Value: unmark(f.Value)})
			} else {
				plain = append(plain, document.Field{Key: key, Value: unmark(f.Value)})
			}
		}
		return n.WithFields(append(plain, marked...))
	}
	return n
}

// pinned returns only the keys that are marked with !, and the maps that lead to them. It is nil if there are none.
func pinned(n *document.Node) *document.Node {
	var below, marked []document.Field
	for _, f := range n.Fields {
		if key, pin := strings.CutPrefix(f.Key, "!"); pin {
			marked = append(marked, document.Field{Key: key, Value: unmark(f.Value)})
		} else if pins := pinned(f.Value); pins != nil {
			below = append(below, document.Field{Key: key, Value: pins})
		}
	}
	if len(below)+len(marked) == 0 {
		return nil
	}
	return n.WithFields(append(below, marked...))
}
