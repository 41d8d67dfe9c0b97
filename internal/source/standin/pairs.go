package standin

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// objectsOf returns each object once, even one that is both a hook and a test.
func objectsOf(content *release.Content) []object.Object {
	seen := map[object.ID]bool{}
	return slices.DeleteFunc(slices.Concat(content.Lists()...), func(o object.Object) bool {
		repeated := seen[o.ID()]
		seen[o.ID()] = true
		return repeated
	})
}

// differingObjects pairs the objects of the two renders, and returns the pairs that differ.
// An object whose name is random or derived is paired by its position among those of its kind.
func differingObjects(first, second *release.Content) (pairs []release.StandInObject) {
	inFirst, inSecond := object.Index(objectsOf(first)), object.Index(objectsOf(second))
	renamed := slices.DeleteFunc(objectsOf(second), func(o object.Object) bool { return inFirst[o.ID()].Exists() })
	for _, o := range objectsOf(first) {
		other := inSecond[o.ID()]
		if !other.Exists() {
			if i := slices.IndexFunc(renamed, o.ID().Is); i >= 0 {
				other = renamed[i]
				renamed = slices.Delete(renamed, i, i+1)
			}
		}
		if !document.Equal(o.Node, other.Node) {
			pairs = append(pairs, release.StandInObject{Of: o.Ref(), Object: other})
		}
	}
	for _, o := range renamed {
		pairs = append(pairs, release.StandInObject{Object: o})
	}
	return pairs
}

// derivedIn returns the fields and the parts of the notes in which the two renders differ.
func derivedIn(first *release.Content, second *release.StandInRender) []mask.Derived {
	derived := mask.DerivedIn(mask.NotesDocument(first.Notes), mask.NotesDocument(second.Notes))
	actual := object.Index(objectsOf(first))
	for _, pair := range second.Objects {
		if o := actual[pair.Of.ID()]; o.Exists() {
			// The kind is no secret, even for an object that only the real render has.
			other := pair.Object.SetText(o.APIVersion(), "apiVersion").SetText(o.Kind(), "kind")
			derived = append(derived, mask.DerivedIn(o.Node, other.Node)...)
		}
	}
	return mask.Distinct(derived)
}
