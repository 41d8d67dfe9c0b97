package schema

import (
	"path"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// These definitions need special treatment, since OpenAPI says less of them than the server knows.
const (
	quantityDefinition   = "io.k8s.apimachinery.pkg.api.resource.Quantity"
	rawDefinition        = "io.k8s.apimachinery.pkg.runtime.RawExtension"
	objectMetaDefinition = "io.k8s.apimachinery.pkg.apis.meta.v1.ObjectMeta"
	// Its unions, such as JSONSchemaPropsOrBool, are published as "anything".
	propsDefinition = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps"
)

const (
	embeddedResource = "x-kubernetes-embedded-resource"
	preserveUnknown  = "x-kubernetes-preserve-unknown-fields"
)

// definitions finds the OpenAPI schema behind a $ref, or nil.
type definitions func(name string) *document.Node

// source is the OpenAPI schema that a Type's children are made from.
type source struct {
	schema     *document.Node
	definition string // the schema's name, if it has one
	lookup     definitions
}

// untyped is the type of a value that the schema preserves without describing it.
var untyped = &Type{nullable: true}

func newRoot(definition string, lookup definitions) *Type {
	t := convert(refTo(definition), lookup)
	t.path = t.name
	return t
}

func refTo(definition string) *document.Node {
	return document.NewMap(document.Field{Key: "$ref", Value: document.NewString(definition)})
}

// convert reads one level of an OpenAPI v3 schema, as the server does in
// k8s.io/kube-openapi/pkg/schemaconv.
func convert(place *document.Node, lookup definitions) *Type {
	s := resolve(place, lookup)
	t := &Type{source: s, name: builtinName(s.definition), kind: kindOf(s), nullable: place.Get("nullable").IsTrue()}
	switch t.kind {
	case List:
		t.keys, t.isSet = listIdentity(s.schema)
		t.atomic = t.keys == nil && !t.isSet
	case Struct, Map:
		mapType := place.GetText("x-kubernetes-map-type")
		if mapType == "" {
			mapType = s.schema.GetText("x-kubernetes-map-type")
		}
		t.atomic = mapType == "atomic" || s.definition == rawDefinition
	}
	return t
}

// resolve follows a $ref, if the place has one.
func resolve(place *document.Node, lookup definitions) source {
	ref := place.GetText("$ref")
	// A $ref may have no siblings, so one with a default comes wrapped.
	if wrapped := place.Get("allOf").Elements(); ref == "" && len(wrapped) == 1 {
		ref = wrapped[0].GetText("$ref")
	}
	if ref == "" {
		if place.Get(embeddedResource).IsTrue() {
			place = withObjectFields(place)
		}
		return source{schema: place, lookup: lookup}
	}
	name := path.Base(ref)
	if strings.HasPrefix(name, propsDefinition+"Or") {
		name = propsDefinition
	}
	schema := lookup(name)
	if schema == nil {
		schema = builtinDefinition(name)
	}
	return source{schema, name, lookup}
}

// withObjectFields adds what every object has, whatever its CRD declares.
func withObjectFields(schema *document.Node) *document.Node {
	text := document.NewMap(document.Field{Key: "type", Value: document.NewString("string")})
	properties := schema.Get("properties").With("apiVersion", text).With("kind", text).With("metadata", refTo(objectMetaDefinition))
	return schema.With("properties", properties)
}

func kindOf(s source) Kind {
	switch {
	case s.definition == quantityDefinition:
		return Quantity
	case s.schema.GetText("format") == "int-or-string", s.schema.Get("x-kubernetes-int-or-string").IsTrue():
		return IntOrString
	case len(s.schema.Get("properties").Entries()) > 0:
		return Struct
	}
	switch s.schema.GetText("type") {
	case "string":
		return String
	case "integer":
		return Integer
	case "number":
		return Number
	case "boolean":
		return Boolean
	case "array":
		return List
	case "object":
		return Map
	}
	return Any
}

// listIdentity says how a server-side apply tells a list's items apart. With no list type, it goes by the older patch strategy.
func listIdentity(schema *document.Node) (keys []string, isSet bool) {
	listType := schema.GetText("x-kubernetes-list-type")
	switch {
	case listType == "map":
		return texts(schema.Get("x-kubernetes-list-map-keys")), false
	case listType != "":
		return nil, listType == "set"
	case !strings.HasPrefix(schema.GetText("x-kubernetes-patch-strategy"), "merge"):
		return nil, false
	}
	if key := schema.GetText("x-kubernetes-patch-merge-key"); key != "" {
		return []string{key}, false
	}
	return nil, true
}

func texts(list *document.Node) []string {
	var all []string
	for _, item := range list.Elements() {
		all = append(all, item.Text)
	}
	return all
}

// expand makes the types of the fields and of the elements.
func (t *Type) expand() {
	schema := t.source.schema
	properties := schema.Get("properties").Entries()
	// OpenAPI does not say which fields are pointers in Go. So that comes from the generated table, even for a cluster's schema.
	dropsZero := texts(builtinDefinition(t.source.definition).Get("x-hull-drops-zero"))
	t.fields = make(map[string]*Type, len(properties))
	for _, f := range properties {
		field := t.child(f.Key, f.Value)
		field.schemaDefault = f.Value.Get("default")
		field.dropsZero = slices.Contains(dropsZero, f.Key)
		t.fields[f.Key] = field
	}

	element := schema.Get("additionalProperties")
	if t.kind == List {
		element = schema.Get("items")
	}
	switch {
	case element.Is(document.Map):
		t.element = t.child("*", element)
	case t.kind == Any, t.kind == Map, element.IsTrue(), schema.Get(preserveUnknown).IsTrue():
		t.element = untyped
	}
}

func (t *Type) child(key string, place *document.Node) *Type {
	child := convert(place, t.source.lookup)
	child.parent = t
	child.key = key
	if t.path != "" {
		child.path = t.path + "." + key
	}
	// A custom resource is stored as it was sent, so its base64 is only text.
	if place.GetText("format") == "byte" && t.path != "" {
		child.kind = Bytes
	}
	return child
}

// builtinName returns "apps.Deployment" for "io.k8s.api.apps.v1.Deployment", and
// "" for a definition that is not Kubernetes' own.
func builtinName(definition string) string {
	for _, prefix := range []string{
		"io.k8s.api.",
		"io.k8s.apimachinery.pkg.apis.",
		"io.k8s.apiextensions-apiserver.pkg.apis.",
		"io.k8s.kube-aggregator.pkg.apis.",
	} {
		if rest, found := strings.CutPrefix(definition, prefix); found {
			group, _, _ := strings.Cut(rest, ".")
			return group + path.Ext(rest)
		}
	}
	return ""
}
