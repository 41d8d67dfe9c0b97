package ignore

import (
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/document"
)

// Place is a JSON pointer, such as /spec/containers/0/image. The empty one is the whole object.
type Place string

// Key returns the place of a field inside this one.
func (p Place) Key(key string) Place { return p + Place(diff.Pointer(key)) }

// Index returns the place of an item inside this one.
func (p Place) Index(i int) Place { return p.Key(strconv.Itoa(i)) }

func (p Place) isPointer() bool { return strings.HasPrefix(string(p), "/") }

// Places are what a rule cuts out of one object.
type Places []Place

// Cover reports whether nothing is left of the value at a place: it lies inside one of them, or all its parts do.
func (places Places) Cover(at Place, value *document.Node) bool {
	holds := func(p Place) bool { return strings.HasPrefix(string(at+"/"), string(p+"/")) }
	if slices.ContainsFunc(places, holds) {
		return true
	}
	for _, f := range value.Entries() {
		if !places.Cover(at.Key(f.Key), f.Value) {
			return false
		}
	}
	for i, item := range value.Elements() {
		if !places.Cover(at.Index(i), item) {
			return false
		}
	}
	return len(value.Entries())+len(value.Elements()) > 0
}
