package helm

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// separator is where Helm cuts a manifest into documents. Unlike a YAML parser, it also cuts where a template has glued
// the next key onto the dashes: https://github.com/helm/helm/blob/v4.3.2/pkg/release/v1/util/manifest.go#L37
var separator = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^---[ \t]*`) })

// Assemble returns what a template rendered as Helm 4.2 puts it into a manifest:
// trimmed before each separator, and with one more line break after each
// document. A block scalar at the end of one shows the difference.
func Assemble(rendered string) string {
	parts := separator().Split(strings.TrimLeft(rendered, blank), -1)
	for i, part := range parts[:len(parts)-1] {
		parts[i] = strings.TrimRight(part, blank)
	}
	return strings.Join(parts, "\n---\n") + "\n"
}

const blank = " \t\r\n"

// Document is one YAML document of a manifest: an object, or a List of them.
type Document struct {
	// Head is the document itself. Helm reads its annotations there, and never in a List's items.
	Head    object.Object
	Objects []object.Object
}

// Parse returns the objects of all the documents.
func Parse(file, text string) ([]object.Object, error) {
	documents, err := ParseDocuments(file, text)
	return ObjectsOf(documents), err
}

// ObjectsOf returns the documents' objects, in order.
func ObjectsOf(documents []Document) []object.Object {
	var objects []object.Object
	for _, d := range documents {
		objects = append(objects, d.Objects...)
	}
	return objects
}

// ParseDocuments reads rendered text as Helm does. The position of each node has the file
// but no line, since a line of the output is not that line of the template.
func ParseDocuments(file, text string) ([]Document, error) {
	tooLarge := fmt.Errorf("%s: it holds more than the limit of %d values", file, release.MaxRecordValues)
	if document.EstimateValues([]byte(text))+strings.Count(text, "\n---") > release.MaxRecordValues {
		return nil, tooLarge
	}
	var documents []Document
	expanded := 0
	for _, part := range separator().Split(strings.TrimLeft(text, blank), -1) {
		nodes, err := document.ParseYAML(file, []byte(strings.TrimLeft(part, blank)),
			document.Options{Dialect: document.Applied, Duplicate: func(error) {}})
		if syntax, ok := errors.AsType[*document.Error](err); ok && syntax.At.Line > 0 {
			return nil, fmt.Errorf("%s: at line %d of a document that it renders: %w", file, syntax.At.Line, syntax.Err)
		}
		if err != nil {
			return nil, err
		}
		for _, n := range nodes {
			for inner := range n.All() {
				inner.Line = 0 // Nodes are immutable once shared, but nobody else has seen these yet.
				expanded++     // Aliases can make far more values than the text shows.
				if expanded > release.MaxRecordValues {
					return nil, tooLarge
				}
			}
			d, err := DocumentOf(n)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			if len(d.Objects) > 0 {
				documents = append(documents, d)
			}
		}
	}
	return documents, nil
}

// DocumentOf finds the objects in a parsed document.
func DocumentOf(n *document.Node) (Document, error) {
	d := Document{Head: object.Object{Node: n}}
	err := d.add(d.Head)
	return d, err
}

func (d *Document) isHook() bool { return d.Head.Get("metadata", "annotations", hookAnnotation) != nil }

// add takes an object, or each item of a List.
func (d *Document) add(o object.Object) error {
	switch {
	case o.IsZero():
		return nil
	case !object.Is(o.Node):
		return errors.New("it renders a document with no apiVersion or no kind")
	case isList(o):
		return d.addItems(o)
	case o.Name() == "":
		prefix := o.GetText("metadata", "generateName")
		if prefix == "" || !d.isHook() {
			return fmt.Errorf("it renders a %s with no name", document.Printable(o.Kind()))
		}
		// Each run of a hook replaces the last, so one name does for all.
		o = o.SetText(prefix+"hook", "metadata", "name")
	}
	if d.Head.HasKeepPolicy() && !o.HasKeepPolicy() { // Helm keeps all the items of a List that has the policy.
		o = o.SetText("keep", "metadata", "annotations", object.Policy)
	}
	d.Objects = append(d.Objects, o)
	return nil
}

// isList accepts a List, and a typed list such as ConfigMapList. A custom kind that only ends in "List" has no items.
func isList(o object.Object) bool {
	if o.Kind() == "List" {
		return true
	}
	hasItems := o.Get("items").Is(document.List) || o.Get("items").Is(document.Null)
	return hasItems && strings.HasSuffix(o.Kind(), "List")
}

func (d *Document) addItems(list object.Object) error {
	itemKind := strings.TrimSuffix(list.Kind(), "List")
	for _, item := range list.Get("items").Elements() {
		// The items of a typed list may leave out their apiVersion and kind.
		lacksKind := item.Is(document.Map) && item.Get("kind") == nil
		if lacksKind && itemKind != "" {
			item = item.With("apiVersion", list.Get("apiVersion")).With("kind", document.NewString(itemKind))
		}
		if err := d.add(object.Object{Node: item}); err != nil {
			return err
		}
	}
	return nil
}
