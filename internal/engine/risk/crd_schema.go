package risk

import (
	"cmp"
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// This file compares two schemas with no object at hand, to tell whether any object could suffer.
// Most new versions of a CRD only add fields and reword descriptions, and then nothing needs to be listed.

// versionOf returns the item of a CRD's spec.versions that has the name, or nil.
func versionOf(crd object.Object, name string) *document.Node {
	for _, version := range crd.Get("spec", "versions").Elements() {
		if version.GetText("name") == name {
			return version
		}
	}
	return nil
}

func schemaOf(crd object.Object, version string) *document.Node {
	return versionOf(crd, version).Get("schema", "openAPIV3Schema")
}

func servedVersions(crd object.Object) []string { return versionsThatAre(crd, "served") }

func storageVersion(crd object.Object) string { return cmp.Or(versionsThatAre(crd, "storage")...) }

func versionsThatAre(crd object.Object, flag string) []string {
	var names []string
	for _, version := range crd.Get("spec", "versions").Elements() {
		if version.Get(flag).IsTrue() {
			names = append(names, version.GetText("name"))
		}
	}
	return names
}

// narrowing is what a new schema takes away from an old one.
type narrowing struct {
	// pruned are the fields that it has no place for. A star stands for any key.
	pruned []string
	// stricter says that it may reject a value that was valid.
	stricter bool
}

func (n narrowing) isNone() bool { return n.pruned == nil && !n.stricter }

func narrowingOf(old, new *document.Node) narrowing {
	var n narrowing
	n.compare(old, new, "")
	// The server keeps these, whatever a schema says.
	n.pruned = slices.DeleteFunc(n.pruned, func(path string) bool {
		return slices.Contains([]string{".apiVersion", ".kind", ".metadata", ".metadata.name", ".metadata.generateName"}, path)
	})
	if len(n.pruned) == 0 {
		n.pruned = nil
	}
	for i, path := range n.pruned {
		n.pruned[i] = path[1:]
	}
	return n
}

// harmlessKeywords constrain no value themselves.
var harmlessKeywords = []string{
	"description", "title", "example", "externalDocs", "default", "nullable", "x-kubernetes-map-type",
	"properties", "items", "additionalProperties", "x-kubernetes-preserve-unknown-fields",
}

func (n *narrowing) compare(old, new *document.Node, path string) {
	for _, f := range new.Entries() {
		if !slices.Contains(harmlessKeywords, f.Key) && !document.Equal(f.Value, old.Get(f.Key)) {
			n.stricter = true
		}
	}
	if object.KeepsAnyKey(old) && !object.KeepsAnyKey(new) {
		n.pruned = append(n.pruned, path+".*")
	}
	for _, f := range old.Get("properties").Entries() {
		if counterpart := cmp.Or(new.Get("properties", f.Key), new.Get("additionalProperties")); counterpart != nil {
			n.compare(f.Value, counterpart, path+"."+f.Key)
		} else if !object.KeepsAnyKey(new) {
			n.pruned = append(n.pruned, path+"."+f.Key)
		}
	}
	// A field that was free to hold anything now has a schema.
	for _, f := range new.Get("properties").Entries() {
		if object.KeepsAnyKey(old) && old.Get("properties", f.Key) == nil {
			n.compare(cmp.Or(old.Get("additionalProperties"), anything(f.Value)), f.Value, path+"."+f.Key)
		}
	}
	if values := new.Get("additionalProperties"); values != nil && object.KeepsAnyKey(old) {
		n.compare(cmp.Or(old.Get("additionalProperties"), anything(values)), values, path+".*")
	}
	if items := new.Get("items"); items != nil {
		n.compare(cmp.Or(old.Get("items"), anything(items)), items, path+"[]")
	}
}

// anything returns the schema that allowed all values in a place, as far as its successor could prune those.
func anything(successor *document.Node) *document.Node {
	isObject := successor.GetText("type") == "object"
	return document.NewMap().With("x-kubernetes-preserve-unknown-fields", document.NewBool(isObject))
}
