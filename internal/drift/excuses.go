package drift

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/diff"
	"hull.dev/hull/internal/managed"
	"hull.dev/hull/internal/manifest"
	"hull.dev/hull/internal/object"
)

// excused reports whether the field is rightly another program's to change.
func (e *Examination) excused(path diff.Path) bool {
	switch {
	case path.Is("spec", "replicas"):
		return e.AutoscalerOwnsReplicas()
	case path.HasPrefix("rules"):
		return manifest.Aggregated(e.state)
	case len(path) == 3 && path.HasPrefix("metadata"):
		section, key := path[1].Key, path[2].Key
		// Under hull, a chart's managed-by label is a label like any other.
		helmMark := object.Helm.IsMark(section, key) && (e.options.Tool == object.Helm || e.state.Get("metadata", section, key) == nil)
		return helmMark || object.Hull.IsMark(section, key) || section == "annotations" && isBookkeeping(key)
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

// AutoscalerOwnsReplicas reports whether spec.replicas is an autoscaler's to
// set. A person who scales to zero takes it back: that turns the autoscaler off.
func (e *Examination) AutoscalerOwnsReplicas() bool {
	if replicas := e.Running.Get("spec", "replicas"); !e.Autoscaled || replicas == nil || !replicas.IsZero() {
		return e.Autoscaled
	}
	field := managed.Field(diff.Fields("spec", "replicas"), e.Running.Node, e.Type)
	_, byHand := managed.Latest(managed.Entries(e.Running, e.options.isHuman), field)
	return !byHand
}

// isHuman reports whether a field manager is a tool that people drive by hand.
func (o Options) isHuman(manager string) bool {
	if slices.Contains(o.HumanManagers, manager) {
		return true
	}
	switch name := strings.ToLower(manager); name {
	case "kubectl-rollout":
		return false
	// Lens sends no name of its own, so the server notes its HTTP library's.
	case "k9s", "lens", "openlens", "freelens", "node-fetch", "dashboard", "dashboard-api", "kubernetes-dashboard", "headlamp":
		return true
	default:
		return strings.HasPrefix(name, "kubectl")
	}
}
