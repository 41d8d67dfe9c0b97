package drift

import (
	"hull.dev/hull/internal/data/diff"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/manifest"
)

// exempt reports whether a field is rightly another program's to change, so that a difference there is no drift.
func (e *Examination) exempt(path diff.Path) bool {
	switch {
	case e.Autoscaler.Exists() && path.Is(e.Replicas()...):
		return e.AutoscalerOwnsReplicas()
	case e.isArgoRequest(path):
		return true
	case path.HasPrefix("rules"):
		return manifest.Aggregated(e.state)
	case len(path) == 3 && path.HasPrefix("metadata"):
		return e.exemptMetadata(path[1].Key, path[2].Key)
	}
	return isRestart(path)
}

// exemptMetadata is for one key of a section of metadata, such as "labels" or "annotations".
func (e *Examination) exemptMetadata(section, key string) bool {
	installer := e.options.Tool
	if tool, isMark := object.MarkedBy(section, key); isMark && !installer.Recordless {
		// Ownership marks are the installer's business. But where hull installs a chart
		// that sets Helm's managed-by label itself, that is a label like any other.
		isOtherTools := tool.Foreign && tool != installer
		return !isOtherTools || e.state.Get("metadata", section, key) == nil
	}
	// hull copies a List's resource policy to its items when it reads Helm's record. Helm did not, so the running item lacks it.
	if installer.AsRendered && key == object.Policy {
		return e.Running.Annotation(key) == ""
	}
	return section == "annotations" && isBookkeeping(key)
}

// isBookkeeping reports whether kubectl or a controller maintains an annotation.
func isBookkeeping(annotation string) bool {
	switch annotation {
	case object.LastApplied, "deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation":
		return true
	}
	return false
}

// RestartedAt is the annotation of a pod template that kubectl rollout restart sets.
const RestartedAt = "kubectl.kubernetes.io/restartedAt"

// isRestart reports whether a field is the one that kubectl rollout restart sets. Undoing that would restart the pods again.
func isRestart(path diff.Path) bool {
	return path.Is("spec", "template", "metadata", "annotations", RestartedAt)
}
