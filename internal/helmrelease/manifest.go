package helmrelease

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"hull.dev/hull/internal/document"
	"hull.dev/hull/internal/object"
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

// Parse reads rendered text as Helm does. The objects stand at file with no
// line, since a line of the output is not one of the template.
func Parse(file, text string) ([]object.Object, error) {
	tooLarge := fmt.Errorf("%s: it holds more than the limit of %d values", file, release.MaxRecordValues)
	if document.EstimateValues([]byte(text))+strings.Count(text, "\n---") > release.MaxRecordValues {
		return nil, tooLarge
	}
	var objects []object.Object
	expanded := 0
	for _, part := range separator().Split(strings.TrimLeft(text, blank), -1) {
		documents, err := document.ParseYAML(file, []byte(strings.TrimLeft(part, blank)), document.Options{Dialect: document.Applied, Duplicate: func(error) {}})
		if fault, ok := errors.AsType[*document.Error](err); ok && fault.At.Line > 0 {
			return nil, fmt.Errorf("%s: at line %d of a document that it renders: %w", file, fault.At.Line, fault.Err)
		} else if err != nil {
			return nil, err
		}
		for i := 0; i < len(documents); i++ {
			n := documents[i]
			for inner := range n.All() { // Nobody else has seen the tree yet.
				if inner.Line, expanded = 0, expanded+1; expanded > release.MaxRecordValues {
					return nil, tooLarge
				}
			}
			switch o := (object.Object{Node: n}); {
			case n.IsZero():
			case object.Is(n) && strings.HasSuffix(o.Kind(), "List") && (o.Kind() == "List" || n.Get("items").Is(document.List)):
				documents = slices.Insert(documents, i+1, n.Get("items").Elements()...)
			case !object.Is(n):
				return nil, fmt.Errorf("%s: it renders a document with no apiVersion or no kind", file)
			case o.Name() == "" && o.GetText("metadata", "generateName") != "" && o.Annotation(hookAnnotation) != "":
				// Each run of a hook replaces the last, so one name does for all.
				objects = append(objects, o.SetText(o.GetText("metadata", "generateName")+"hook", "metadata", "name"))
			case o.Name() == "":
				return nil, fmt.Errorf("%s: it renders a %s with no name", file, document.Printable(o.Kind()))
			default:
				objects = append(objects, o)
			}
		}
	}
	return objects, nil
}

// Distinct keeps the last of the objects of one identity, as applying them in turn would.
func Distinct(objects []object.Object) []object.Object {
	last := object.Index(objects)
	return slices.DeleteFunc(objects, func(o object.Object) bool { return last[o.ID()].Node != o.Node })
}

const hookAnnotation = "helm.sh/hook"

// Sort deals objects out to a content's manifest, hooks and tests, by Helm's annotations.
func Sort(objects []object.Object, into *release.Content) {
	seen := map[object.ID]object.Object{}
	for _, o := range objects {
		if o.Get("metadata", "annotations", hookAnnotation) == nil {
			// Two subcharts may well bring the very same object.
			if !document.Equal(seen[o.ID()].Node, o.Node) {
				seen[o.ID()], into.Objects = o, append(into.Objects, o)
			}
			continue
		}
		weight, _ := strconv.Atoi(o.Annotation(hookAnnotation + "-weight")) // Helm takes anything else for 0.
		hook := release.Hook{Name: o.Name(), Weight: weight, DeletePolicies: words(o.Annotation(hookAnnotation + "-delete-policy")), Objects: []object.Object{o}}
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
	kinds := []string{"Namespace", "ServiceAccount", "Secret", "ConfigMap", "PersistentVolumeClaim", "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "", "Pod", "Job"}
	rank := func(hook release.Hook) int {
		if i := slices.Index(kinds, hook.Objects[0].Kind()); i >= 0 {
			return i
		}
		return slices.Index(kinds, "")
	}
	return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name), cmp.Compare(rank(a), rank(b)), cmp.Compare(a.Objects[0].Kind(), b.Objects[0].Kind()))
}
