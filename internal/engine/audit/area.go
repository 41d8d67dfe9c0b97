package audit

import (
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// area is a part of an object. Some of kubectl's commands write to only one, which tells something even with no body.
type area int

const (
	anywhere area = iota
	labels
	annotations
	replicas
	elsewhere
)

func mayOverlap(a, b area) bool { return min(a, b) == anywhere || a == b }

func (w Write) area() area {
	if w.Subresource == Scale {
		return replicas
	}
	switch w.Manager {
	case "kubectl-label":
		return labels
	case "kubectl-annotate":
		return annotations
	case "kubectl-set", "kubectl-rollout":
		return elsewhere
	}
	return anywhere
}

func areaOf(field fieldpath.Path) area {
	switch path := field.String(); {
	case len(field) < 2:
		return anywhere
	case strings.HasPrefix(path, ".metadata.labels"):
		return labels
	case strings.HasPrefix(path, ".metadata.annotations"):
		return annotations
	case path == ".spec.replicas":
		return replicas
	}
	return elsewhere
}

// sendsOnlyChanges reports whether the client makes its patch by comparing with the running object, and so repeats no value.
func (w Write) sendsOnlyChanges() bool { return w.area() != anywhere || w.Manager == "kubectl-edit" }
