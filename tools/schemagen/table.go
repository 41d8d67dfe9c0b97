package main

import (
	"path"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"hull.dev/hull/internal/data/document"
)

// table collects one line for each definition that a kind can reach.
type table struct {
	definitions map[string]*document.Node
	// valueFields are the JSON names of a Go struct's fields that are not pointers, by "group.version.Type".
	valueFields map[string][]string
	lines       map[string]string
}

func newTable(definitions map[string]*document.Node) (*table, error) {
	t := &table{definitions: definitions, lines: map[string]string{}, valueFields: map[string][]string{
		// APIService lives in k8s.io/kube-aggregator, which is a lot to depend on for this.
		"apiregistration.v1.APIService": {"apiVersion", "kind", "metadata", "spec", "status"},
		"apiregistration.v1.APIServiceSpec": {
			"caBundle", "group", "groupPriorityMinimum", "insecureSkipTLSVerify", "version", "versionPriority",
		},
		"apiregistration.v1.ServiceReference": {"name", "namespace"},
	}}
	if err := apiextensionsv1.AddToScheme(scheme.Scheme); err != nil {
		return nil, err
	}
	for _, goType := range scheme.Scheme.AllKnownTypes() {
		t.addValueFields(goType)
	}
	return t, nil
}

// addValueFields fills valueFields for a Go type and all that it contains.
func (t *table) addValueFields(goType reflect.Type) {
	switch goType.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		t.addValueFields(goType.Elem())
	case reflect.Struct:
		name := lastThree(strings.ReplaceAll(goType.PkgPath(), "/", ".") + "." + goType.Name())
		if _, seen := t.valueFields[name]; seen {
			return
		}
		t.valueFields[name] = nil // A type may contain itself.
		for _, field := range reflect.VisibleFields(goType) {
			t.addValueFields(field.Type)
			if key := jsonKey(goType, field); key != "" && field.Type.Kind() != reflect.Pointer {
				t.valueFields[name] = append(t.valueFields[name], key)
			}
		}
	}
}

// jsonKey returns a field's name in JSON. It is "" for a field that Go promotes but JSON keeps nested, such as those of ObjectMeta.
func jsonKey(owner reflect.Type, field reflect.StructField) string {
	if len(field.Index) > 1 && jsonKey(owner, owner.FieldByIndex(field.Index[:len(field.Index)-1])) != "" {
		return ""
	}
	key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return key
}

// lastThree returns "group.version.Type", which is the part that a Go type's name shares with its OpenAPI definition.
func lastThree(name string) string {
	parts := strings.Split(name, ".")
	return strings.Join(parts[max(len(parts)-3, 0):], ".")
}

// add makes the line of a definition, and of all that it refers to.
func (t *table) add(name string) {
	if _, seen := t.lines[name]; seen {
		return
	}
	t.lines[name] = "" // A definition may refer to itself.
	definition := t.trim(t.definitions[name])
	var dropped []*document.Node
	for _, f := range definition.Get("properties").Entries() {
		if slices.Contains(t.valueFields[lastThree(name)], f.Key) {
			dropped = append(dropped, document.NewString(f.Key))
		}
	}
	if dropped != nil {
		definition = definition.With("x-hull-drops-zero", document.NewList(dropped...))
	}
	t.lines[name] = name + " " + definition.String()
}

// trim keeps what internal/kube/schema reads, and adds the definitions that the schema refers to.
func (t *table) trim(schema *document.Node) *document.Node {
	if ref := schema.Get("allOf").At(0).Get("$ref"); ref != nil {
		schema = schema.With("$ref", ref)
	}
	var kept []document.Field
	for _, f := range schema.Entries() {
		switch f.Key {
		case "$ref":
			f.Value = document.NewString(path.Base(f.Value.Text))
			t.add(f.Value.Text)
		case "items", "additionalProperties":
			f.Value = t.trim(f.Value).With("default", nil)
		case "properties":
			for _, property := range f.Value.Entries() {
				f.Value = f.Value.With(property.Key, t.trim(property.Value))
			}
		case "format":
			if f.Value.Text != "byte" && f.Value.Text != "int-or-string" {
				continue
			}
		case "x-kubernetes-patch-strategy", "x-kubernetes-patch-merge-key":
			if schema.Get("x-kubernetes-list-type") != nil {
				continue
			}
		case "type", "default", "x-kubernetes-list-type", "x-kubernetes-list-map-keys", "x-kubernetes-map-type":
		default:
			continue
		}
		kept = append(kept, f)
	}
	return document.NewMap(kept...)
}
