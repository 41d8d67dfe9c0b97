// Package object gives documents their Kubernetes identity.
//
// Two objects are the same when group, kind, namespace and name agree. The
// version is only a way of looking at an object, and is no part of its identity.
package object

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// Object is a Kubernetes object. The zero Object is one that does not exist.
type Object struct {
	*document.Node
}

// Is reports whether a document is a Kubernetes object.
func Is(n *document.Node) bool {
	return n.Get("apiVersion").Is(document.String) && n.Get("kind").Is(document.String)
}

// Exists reports whether there is an object at all.
func (o Object) Exists() bool { return o.Node != nil }

// APIVersion returns "group/version", or "v1" for the core group.
func (o Object) APIVersion() string { return o.GetText("apiVersion") }

// Kind returns the object's kind, such as "Deployment".
func (o Object) Kind() string { return o.GetText("kind") }

// Name returns metadata.name.
func (o Object) Name() string { return o.GetText("metadata", "name") }

// Namespace returns metadata.namespace.
func (o Object) Namespace() string { return o.GetText("metadata", "namespace") }

// UID returns metadata.uid.
func (o Object) UID() string { return o.GetText("metadata", "uid") }

// Created returns metadata.creationTimestamp. That is in UTC, and so sorts as text.
func (o Object) Created() string { return o.GetText("metadata", "creationTimestamp") }

// ResourceVersion returns metadata.resourceVersion.
func (o Object) ResourceVersion() string { return o.GetText("metadata", "resourceVersion") }

// Terminating reports whether the object is being deleted.
func (o Object) Terminating() bool { return o.GetText("metadata", "deletionTimestamp") != "" }

// Deletion describes an object that is being deleted, with the finalizers that hold it up. It follows the name in a sentence.
func (o Object) Deletion() string {
	var finalizers []string
	for _, finalizer := range o.Get("metadata", "finalizers").Elements() {
		finalizers = append(finalizers, finalizer.Text)
	}
	if finalizers == nil {
		return "is being deleted"
	}
	return "is being deleted, and waits for the finalizer " + strings.Join(finalizers, ", ")
}

// LastWrite returns the latest time in the object's managedFields, or "". Such times are in UTC, and so sort as text.
func (o Object) LastWrite() (latest string) {
	for _, entry := range o.Get("metadata", "managedFields").Elements() {
		latest = max(latest, entry.GetText("time"))
	}
	return latest
}

// Number returns the whole number at keys, or 0.
func (o Object) Number(keys ...string) int64 {
	n, _ := o.Get(keys...).Int()
	return n
}

// Observed reports whether the object's controller has seen its present spec, so that the status is up to date.
func (o Object) Observed() bool {
	return o.Number("status", "observedGeneration") >= o.Number("metadata", "generation")
}

// OwnedBy reports whether the object names an owner of that kind and name, and so is deleted with it.
func (o Object) OwnedBy(owner Object) bool {
	return slices.ContainsFunc(o.Get("metadata", "ownerReferences").Elements(), owner.IsReferredToBy)
}

// IsReferredToBy reports whether an item of ownerReferences has the object's kind and name.
func (o Object) IsReferredToBy(reference *document.Node) bool {
	return reference.GetText("kind") == o.Kind() && reference.GetText("name") == o.Name()
}

// Label returns a label's value, or "".
func (o Object) Label(key string) string { return o.GetText("metadata", "labels", key) }

// Annotation returns an annotation's value, or "".
func (o Object) Annotation(key string) string { return o.GetText("metadata", "annotations", key) }

// Set returns a copy with the value at keys, or without that field if value is nil.
func (o Object) Set(value *document.Node, keys ...string) Object {
	return Object{o.WithAt(keys, value)}
}

// SetText returns a copy with the string at keys.
func (o Object) SetText(text string, keys ...string) Object {
	return o.Set(document.NewString(text), keys...)
}

// UnmarshalJSON lets a struct hold an object.
func (o *Object) UnmarshalJSON(data []byte) (err error) {
	o.Node, err = document.FromJSON(data)
	if o.Is(document.Null) {
		o.Node = nil
	}
	return err
}

// Ref returns what it takes to ask a cluster for the object.
func (o Object) Ref() Ref { return Ref{o.APIVersion(), o.Kind(), o.Namespace(), o.Name()} }

// ID returns the object's identity.
func (o Object) ID() ID { return o.Ref().ID() }

// Index returns the objects by their identity.
func Index(objects []Object) map[ID]Object {
	index := make(map[ID]Object, len(objects))
	for _, o := range objects {
		index[o.ID()] = o
	}
	return index
}

// Refs returns the reference to each object.
func Refs(objects []Object) []Ref {
	refs := make([]Ref, len(objects))
	for i, o := range objects {
		refs[i] = o.Ref()
	}
	return refs
}

// List wraps objects in a list of their kind, as the server does. An empty kind gives a plain List, whose items may be of any.
func List(apiVersion, kind string, objects []Object) *document.Node {
	items := make([]*document.Node, len(objects))
	for i, o := range objects {
		items[i] = o.Node
	}
	return Object{}.SetText(apiVersion, "apiVersion").SetText(kind+"List", "kind").With("items", document.NewList(items...))
}

// Distinct keeps the last of the objects of one identity, as applying them in turn would.
func Distinct(objects []Object) []Object {
	last := Index(objects)
	return slices.DeleteFunc(objects, func(o Object) bool { return last[o.ID()].Node != o.Node })
}
