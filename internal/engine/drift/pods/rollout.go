package pods

import (
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// WhyNoRollout says why a new template would not replace one of a workload's pods, or returns "" if it would.
func WhyNoRollout(workload object.Object, pod string) string {
	switch {
	case object.Job.Is(workload):
		return "a Job is never rolled"
	case replicaSet.Is(workload):
		return "a ReplicaSet replaces a pod only when that is deleted"
	case workload.Paused():
		return "it is paused"
	case workload.UpdatesOnDelete():
		return "its update strategy is OnDelete"
	case object.StatefulSet.Is(workload) && !object.RollsOutTo(workload, pod):
		return "its partition holds pods back"
	}
	return ""
}

// IsRolling reports whether a workload still has pods of an older template, or its controller has yet to see its spec.
func IsRolling(workload object.Object) bool {
	status := func(field string) int64 { return workload.Number("status", field) }
	switch {
	case !workload.Observed():
		return true
	case object.DaemonSet.Is(workload):
		return status("updatedNumberScheduled") < status("currentNumberScheduled")
	case object.StatefulSet.Is(workload):
		return status("updatedReplicas") < status("replicas")-workload.Number("spec", "updateStrategy", "rollingUpdate", "partition")
	}
	return object.Deployment.Is(workload) && status("updatedReplicas") < status("replicas")
}

// isBeingReplaced reports whether a rollout is under way that will reach a pod. What the pod holds then does not count.
// The holder has the pod's own template. A rollout leaves the pods of the newest one, and without a holder any may be older.
func isBeingReplaced(workload, holder object.Object, pod string) bool {
	if !IsRolling(workload) || WhyNoRollout(workload, pod) != "" {
		return false
	}
	own := templateIn(holder)
	return own == nil || !document.Equal(bareTemplate(own), bareTemplate(workload.Get("spec", "template")))
}

// bareTemplate drops what a controller adds to its copy of a template, and what only older servers write.
func bareTemplate(template *document.Node) *document.Node {
	return object.Object{Node: template}.Set(nil, "$patch").
		Set(nil, "metadata", "labels", "pod-template-hash").Set(nil, "metadata", "creationTimestamp").Node
}
