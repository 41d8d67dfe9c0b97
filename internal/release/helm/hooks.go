package helm

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

const hookAnnotation = "helm.sh/hook"

// Sort adds each document to a content's objects, hooks or tests, by Helm's annotations.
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
		// Helm skips a hook with a phase that it does not know, such as its own old crd-install:
		// https://github.com/helm/helm/blob/v4.3.2/pkg/release/v1/util/manifest_sorter.go#L187-L201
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
	knownTime := when == "pre" || when == "post"
	return !knownTime || !slices.Contains([]string{"install", "upgrade", "rollback", "delete"}, action)
}

// compareHooks goes by weight, then name, and then puts what a Job needs before the Job.
func compareHooks(a, b release.Hook) int {
	const anyOther = ""
	kinds := []string{
		"Namespace", "ServiceAccount", "Secret", "ConfigMap", "PersistentVolumeClaim", "CustomResourceDefinition",
		"ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", anyOther, "Pod", "Job",
	}
	rank := func(hook release.Hook) int {
		if i := slices.Index(kinds, hook.Objects[0].Kind()); i >= 0 {
			return i
		}
		return slices.Index(kinds, anyOther)
	}
	return cmp.Or(cmp.Compare(a.Weight, b.Weight), cmp.Compare(a.Name, b.Name), cmp.Compare(rank(a), rank(b)),
		cmp.Compare(a.Objects[0].Kind(), b.Objects[0].Kind()))
}
