package helm

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

// Helm cuts at any line that starts so, even where a template has glued the next key onto it.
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

// ParseDocuments reads rendered text as Helm does. The objects stand at file with no
// line, since a line of the output is not one of the template.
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
		if fault, ok := errors.AsType[*document.Error](err); ok && fault.At.Line > 0 {
			return nil, fmt.Errorf("%s: at line %d of a document that it renders: %w", file, fault.At.Line, fault.Err)
		} else if err != nil {
			return nil, err
		}
		for _, n := range nodes {
			for inner := range n.All() { // Nobody else has seen the tree yet.
				if inner.Line, expanded = 0, expanded+1; expanded > release.MaxRecordValues {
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
	hasItems := o.Get("items").Is(document.List) || o.Get("items").Is(document.Null)
	switch {
	case o.IsZero():
		return nil
	case !object.Is(o.Node):
		return errors.New("it renders a document with no apiVersion or no kind")
	case strings.HasSuffix(o.Kind(), "List") && (o.Kind() == "List" || hasItems):
		for _, item := range o.Get("items").Elements() {
			// The items of a typed list may leave out what it says of them.
			if kind := strings.TrimSuffix(o.Kind(), "List"); kind != "" && item.Is(document.Map) && item.Get("kind") == nil {
				item = item.With("apiVersion", o.Get("apiVersion")).With("kind", document.NewString(kind))
			}
			if err := d.add(object.Object{Node: item}); err != nil {
				return err
			}
		}
		return nil
	case o.Name() == "" && o.GetText("metadata", "generateName") != "" && d.isHook():
		// Each run of a hook replaces the last, so one name does for all.
		o = o.SetText(o.GetText("metadata", "generateName")+"hook", "metadata", "name")
	case o.Name() == "":
		return fmt.Errorf("it renders a %s with no name", document.Printable(o.Kind()))
	}
	if d.Head.Kept() && !o.Kept() {
		o = o.SetText("keep", "metadata", "annotations", object.Policy)
	}
	d.Objects = append(d.Objects, o)
	return nil
}

const hookAnnotation = "helm.sh/hook"

// Sort deals documents out to a content's manifest, hooks and tests, by Helm's annotations.
func Sort(documents []Document, into *release.Content) {
	seen := map[object.ID]object.Object{}
	for _, d := range documents {
		if !d.isHook() {
			for _, o := range d.Objects {
				// Two subcharts may well bring the very same object.
				if !document.Equal(seen[o.ID()].Node, o.Node) {
					seen[o.ID()] = o
					into.Objects = append(into.Objects, o)
				}
			}
			continue
		}
		o := d.Head
		weight, _ := strconv.Atoi(o.Annotation(hookAnnotation + "-weight")) // Helm takes anything else for 0.
		hook := release.Hook{
			Name: cmp.Or(o.Name(), d.Objects[0].Name()), Weight: weight, Objects: d.Objects,
			DeletePolicies: words(o.Annotation(hookAnnotation + "-delete-policy")),
		}
		phases := words(o.Annotation(hookAnnotation))
		if slices.ContainsFunc(phases, isTest) {
			into.Tests = append(into.Tests, hook)
		}
		// Helm skips a hook with a phase that it does not know, such as its own old crd-install.
		hook.Phases = slices.DeleteFunc(phases, isTest)
		if len(hook.Phases) > 0 && !slices.ContainsFunc(hook.Phases, isUnknown) {
			into.Hooks = append(into.Hooks, hook)
		}
	}
	slices.SortStableFunc(into.Hooks, compareHooks)
	slices.SortStableFunc(into.Tests, compareHooks)
}

func words(list string) []string {
	return strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
}

func isTest(phase string) bool { return phase == "test" || phase == "test-success" }

func isUnknown(phase string) bool {
	when, action, _ := strings.Cut(phase, "-")
	return when != "pre" && when != "post" || !slices.Contains([]string{"install", "upgrade", "rollback", "delete"}, action)
}

// compareHooks goes by weight, then name, and then puts what a Job needs before the Job.
func compareHooks(a, b release.Hook) int {
	kinds := []string{
		"Namespace", "ServiceAccount", "Secret", "ConfigMap", "PersistentVolumeClaim", "CustomResourceDefinition",
		"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "", "Pod", "Job",
	}
	rank := func(hook release.Hook) int {
		if i := slices.Index(kinds, hook.Objects[0].Kind()); i >= 0 {
			return i
		}
		return slices.Index(kinds, "")
	}
	return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name), cmp.Compare(rank(a), rank(b)),
		cmp.Compare(a.Objects[0].Kind(), b.Objects[0].Kind()))
}
