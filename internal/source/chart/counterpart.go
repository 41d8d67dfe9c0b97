package chart

import (
	"slices"

	"hull.dev/hull/internal/data/object"
)

// byName indexes objects by their identity, both with and without the namespace.
func byName(objects []object.Object) map[object.ID]object.Object {
	index := object.Index(objects)
	for _, o := range objects {
		if bare := withoutNamespace(o); !index[bare].Exists() {
			index[bare] = o
		}
	}
	return index
}

func withoutNamespace(o object.Object) object.ID {
	return object.ID{GroupKind: o.ID().GroupKind, Name: o.Name()}
}

// counterpart finds o in an index of byName. It prefers the object of the same namespace.
func counterpart(index map[object.ID]object.Object, o object.Object) object.Object {
	if exact := index[o.ID()]; exact.Exists() {
		return exact
	}
	return index[withoutNamespace(o)]
}

func anyHasCounterpart(objects, others []object.Object) bool {
	index := byName(others)
	return slices.ContainsFunc(objects, func(o object.Object) bool { return counterpart(index, o).Exists() })
}
