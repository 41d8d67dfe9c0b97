// Package object gives documents their Kubernetes identity.
//
// Two objects are the same when group, kind, namespace and name agree. The
// version is only a way of looking at an object, and is no part of its identity.
package object

import (
	"cmp"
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

// ResourceVersion returns metadata.resourceVersion.
func (o Object) ResourceVersion() string { return o.GetText("metadata", "resourceVersion") }

// Terminating reports whether the object is being deleted.
func (o Object) Terminating() bool { return o.GetText("metadata", "deletionTimestamp") != "" }

// Deletion says, of an object that is being deleted, what holds it up.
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

// Number returns the whole number at keys, or 0.
func (o Object) Number(keys ...string) int64 {
	n, _ := o.Get(keys...).Int()
	return n
}

// Observed reports whether the object's status speaks of its present spec.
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
	if o.Node, err = document.FromJSON(data); o.Is(document.Null) {
		o.Node = nil
	}
	return err
}

// Ref returns what it takes to ask a cluster for the object.
func (o Object) Ref() Ref { return Ref{o.APIVersion(), o.Kind(), o.Namespace(), o.Name()} }

// ID returns the object's identity.
func (o Object) ID() ID { return o.Ref().ID() }

// Ref names an object in one version of its API.
type Ref struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	Name       string `json:"name"`
}

// ID drops the version.
func (r Ref) ID() ID {
	group, _ := SplitAPIVersion(r.APIVersion)
	if group == "extensions" {
		group = cmp.Or(leftExtensions[r.Kind], group)
	}
	return ID{GroupKind{group, r.Kind}, r.Namespace, r.Name}
}

// leftExtensions has the group to which each kind of the removed group extensions has moved. Its objects stayed the same.
var leftExtensions = map[string]string{
	"Ingress": "networking.k8s.io", "NetworkPolicy": "networking.k8s.io", "Deployment": "apps", "DaemonSet": "apps", "ReplicaSet": "apps",
}

// Object returns an object that has nothing but this identity.
func (r Ref) Object() Object {
	o := Object{}.SetText(r.APIVersion, "apiVersion").SetText(r.Kind, "kind").SetText(r.Name, "metadata", "name")
	if r.Namespace != "" {
		o = o.SetText(r.Namespace, "metadata", "namespace")
	}
	return o
}

func (r Ref) String() string { return r.ID().String() }

// SplitAPIVersion returns an empty group for the core API.
func SplitAPIVersion(apiVersion string) (group, version string) {
	if group, version, found := strings.Cut(apiVersion, "/"); found {
		return group, version
	}
	return "", apiVersion
}

// ID is an object's identity.
type ID struct {
	GroupKind
	Namespace, Name string
}

// String returns "Kind/name", safe for a terminal.
func (id ID) String() string { return document.Printable(id.Kind + "/" + id.Name) }

// Compare orders by kind, namespace and name.
func (id ID) Compare(other ID) int {
	return cmp.Or(cmp.Compare(id.Kind, other.Kind), cmp.Compare(id.Group, other.Group),
		cmp.Compare(id.Namespace, other.Namespace), cmp.Compare(id.Name, other.Name))
}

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

// List wraps objects as the server does. With no kind, they may be of any.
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
