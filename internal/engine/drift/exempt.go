package drift

import (
	"slices"

	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/managed"
	"hull.dev/hull/internal/kube/manifest"
)

// exempt reports whether the field is rightly another program's to change.
func (e *Examination) exempt(path diff.Path) bool {
	switch {
	case e.Autoscaler.Exists() && path.Is(e.Replicas()...):
		return e.AutoscalerOwnsReplicas()
	case path.HasPrefix("rules"):
		return manifest.Aggregated(e.state)
	case len(path) == 3 && path.HasPrefix("metadata"):
		section, key := path[1].Key, path[2].Key
		if tool, isMark := object.MarkedBy(section, key); isMark && !e.options.Tool.Recordless {
			// Under hull, a chart's managed-by label is a label like any other.
			return !tool.Foreign || tool == e.options.Tool || e.state.Get("metadata", section, key) == nil
		}
		// hull notes a List's policy on its items, and Helm does not.
		listPolicy := e.options.Tool.AsRendered && key == object.Policy && e.Running.Annotation(key) == ""
		return listPolicy || section == "annotations" && isBookkeeping(key)
	}
	return isRestart(path)
}

func isBookkeeping(annotation string) bool {
	switch annotation {
	case object.LastApplied, "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation":
		return true
	}
	return false
}

func isRestart(path diff.Path) bool {
	return path.Is("spec", "template", "metadata", "annotations", "kubectl.kubernetes.io/restartedAt")
}

// people returns the entries of the tools that people drive by hand, without the fields that the installer owns too.
func (e *Examination) people() []managed.Entry {
	if !slices.ContainsFunc(managed.Managers(e.Running), e.options.isHuman) {
		return nil
	}
	var people, installers []managed.Entry
	for _, entry := range e.entries() {
		if entry.IsBy(e.options.Tool) {
			installers = append(installers, entry)
		} else if e.options.isHuman(entry.Manager) {
			people = append(people, entry)
		}
	}
	if e.Stateless {
		for i := range people {
			people[i].Fields = people[i].Fields.Difference(managed.Union(installers))
		}
	}
	return people
}

func (o Options) isHuman(manager string) bool {
	return managed.IsHuman(manager) || slices.Contains(o.HumanManagers, manager)
}
