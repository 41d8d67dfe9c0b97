package ready

import (
	"cmp"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// Container is one whose log may say why an object is not ready.
type Container struct {
	// Of is the object that is waited for: a workload, or the pod itself.
	Of   object.ID
	Pod  object.Object
	Name string
	// Restarts tells one crash from the next.
	Restarts int64
	// Crashed is false for a container that runs on, and is only not ready or not finished.
	Crashed bool
	// Previous says that the container has been started again since it crashed.
	Previous bool
}

// IsSameRun reports whether two are the same container, with no restart in between.
func (c Container) IsSameRun(other Container) bool {
	sameContainer := c.Pod.UID() == other.Pod.UID() && c.Name == other.Name
	return sameContainer && c.Restarts == other.Restarts
}

// suspects returns the containers that hold an object up, from one of its pods, given those with the newest first.
// Replicas tend to fail alike, so one pod stands for all. A crash says more than a container that is merely slow.
func suspects(o object.Object, pods []object.Object) []Container {
	var slow []Container
	for _, pod := range ofNewestTemplate(o, pods) {
		found := troubledContainers(o, pod)
		crashed := slices.DeleteFunc(slices.Clone(found), func(c Container) bool { return !c.Crashed })
		if len(crashed) > 0 {
			return crashed
		}
		if len(slow) == 0 {
			slow = found
		}
	}
	return slow
}

// ofNewestTemplate drops the pods of other workloads, and of earlier rollouts: an upgrade may be the very fix for those.
func ofNewestTemplate(o object.Object, pods []object.Object) []object.Object {
	pods = slices.DeleteFunc(slices.Clone(pods), func(pod object.Object) bool {
		// A Job that runs out of time or of restarts deletes its pod, which then has the only clue.
		isLeaving := pod.Terminating() && !object.Job.Is(o)
		return isLeaving || !runsFor(pod, o)
	})
	if len(pods) == 0 {
		return nil
	}
	newest := templateOf(pods[0])
	return slices.DeleteFunc(pods, func(pod object.Object) bool { return templateOf(pod) != newest })
}

func templateOf(pod object.Object) string {
	return cmp.Or(pod.Label("pod-template-hash"), pod.Label("controller-revision-hash"), pod.Label("rollouts-pod-template-hash"))
}

// runsFor reports whether the pod is the object, or one of its own. Labels do not tell, since a chart often gives its hooks
// those of its Deployment. A ReplicaSet has the name of its Deployment or Rollout, and then the hash of the template.
func runsFor(pod, o object.Object) bool {
	if pod.UID() == o.UID() {
		return true
	}
	return slices.ContainsFunc(pod.Get("metadata", "ownerReferences").Elements(), func(owner *document.Node) bool {
		if owner.GetText("kind") == "ReplicaSet" && strings.TrimSuffix(owner.GetText("name"), "-"+templateOf(pod)) == o.Name() {
			return true
		}
		return owner.GetText("uid") == o.UID()
	})
}

// troubledContainers returns a pod's containers that have crashed, or that run without being ready or coming to their end.
func troubledContainers(o, pod object.Object) []Container {
	var found []Container
	mustEnd := pod.GetText("spec", "restartPolicy") != "Always"
	for _, status := range pod.ContainerStatuses() {
		isRunning := status.Get("state", "running") != nil
		isReady := status.Get("ready").IsTrue()
		c := Container{Of: o.ID(), Pod: pod, Name: status.GetText("name"), Crashed: hasCrashed(status)}
		c.Restarts, _ = status.Get("restartCount").Int()
		c.Previous = c.Crashed && isRunning
		holdsUp := mustEnd || !isReady
		isSlow := isRunning && holdsUp
		if c.Crashed || isSlow {
			found = append(found, c)
		}
	}
	return found
}

// hasCrashed reports whether a container has ended badly, and has not recovered.
// A server that exits with 0 has crashed too, which shows in that the kubelet starts it again.
func hasCrashed(status *document.Node) bool {
	if status.Get("ready").IsTrue() {
		return false
	}
	if ended := status.Get("state", "terminated"); ended != nil {
		return !ended.Get("exitCode").IsZero() || status.Get("lastState", "terminated") != nil
	}
	return status.Get("lastState", "terminated") != nil
}
