package schema

import "hull.dev/hull/internal/object"

// Builtin returns the type of a kind that Kubernetes itself serves, or nil.
func Builtin(apiVersion, kind string) *Type { return nil }

// BuiltinAPIs returns what Kubernetes serves by default.
func BuiltinAPIs() []string { return nil }

// ClusterScoped reports whether a built-in kind has no namespace.
func ClusterScoped(apiVersion, kind string) bool { return false }

// Document is the OpenAPI v3 document of one group and version.
type Document struct{}

// FromOpenAPI reads an OpenAPI v3 document.
func FromOpenAPI(doc []byte) (*Document, error) { return &Document{}, nil }

// Type returns the type of a kind, or nil.
func (d *Document) Type(apiVersion, kind string) *Type { return nil }

// FromCRD returns the type that a CRD gives one of its versions.
func FromCRD(crd object.Object, version string) *Type { return nil }
