package schema

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Document is the OpenAPI v3 document of one group and version.
type Document struct {
	kinds map[versionKind]*Type
}

type versionKind struct{ apiVersion, kind string }

// FromOpenAPI reads what a cluster serves at /openapi/v3/apis/GROUP/VERSION.
func FromOpenAPI(doc []byte) (*Document, error) {
	var parsed struct {
		Components struct {
			Schemas *document.Node `json:"schemas"`
		} `json:"components"`
	}
	if err := json.Unmarshal(doc, &parsed); err != nil {
		return nil, fmt.Errorf("read an OpenAPI document: %w", err)
	}
	schemas := parsed.Components.Schemas
	lookup := func(name string) *document.Node { return schemas.Get(name) }
	d := &Document{kinds: map[versionKind]*Type{}}
	for _, f := range schemas.Entries() {
		for _, gvk := range f.Value.Get("x-kubernetes-group-version-kind").Elements() {
			apiVersion := gvk.GetText("version")
			if group := gvk.GetText("group"); group != "" {
				apiVersion = group + "/" + apiVersion
			}
			d.kinds[versionKind{apiVersion, gvk.GetText("kind")}] = newRoot(f.Key, lookup)
		}
	}
	return d, nil
}

// Type returns the type of a kind, or nil if the document lacks it.
func (d *Document) Type(apiVersion, kind string) *Type {
	if d == nil {
		return nil
	}
	return d.kinds[versionKind{apiVersion, kind}]
}

// FromCRD returns the type that a CustomResourceDefinition gives one of its
// versions, or nil if it has no schema for that version.
func FromCRD(crd object.Object, version string) *Type {
	for _, v := range crd.Get("spec", "versions").Elements() {
		if schema := v.Get("schema", "openAPIV3Schema"); v.GetText("name") == version && schema.Is(document.Map) {
			return convert(withObjectFields(schema), builtinDefinition)
		}
	}
	return nil
}
