package ready

import (
	"time"

	"hull.dev/hull/internal/data/object"
)

// slowStart is how long a pod may be not ready for no stated reason, as a database is during recovery.
const slowStart = 2 * time.Minute

// StuckPods returns the pods that hold up a StatefulSet's rollout for good.
//
// The controller replaces a pod only while all are ready. So after a bad rollout
// has broken one, no corrected template reaches it until someone deletes the pod:
// https://github.com/kubernetes/kubernetes/issues/67250
func StuckPods(set object.Object, pods []object.Object, now time.Time) []object.Object {
	if !set.Observed() || set.UpdatesOnDelete() {
		return nil
	}
	var stuck []object.Object
	for _, pod := range pods {
		if isRolledOutTo(pod, set) && isStuck(pod, set, now) {
			stuck = append(stuck, pod)
		}
	}
	return stuck
}

// isRolledOutTo reports whether the pod is one of the StatefulSet's, and not below its partition.
func isRolledOutTo(pod, set object.Object) bool {
	return pod.OwnedBy(set) && object.RollsOutTo(set, pod.Name())
}

func isStuck(pod, set object.Object, now time.Time) bool {
	if pod.Terminating() || condition(pod, "Ready", "True") != nil {
		return false
	}
	switch pod.Label("controller-revision-hash") {
	case set.GetText("status", "updateRevision"):
		return false // It has the newest template already.
	case set.GetText("status", "currentRevision"):
		return cannotStart(pod, now) // This template once worked, so the pod may only be starting.
	}
	return true // It is left from a rollout that never finished.
}

func cannotStart(pod object.Object, now time.Time) bool {
	if containerProblem(pod, quoteNothing) != "" || condition(pod, "PodScheduled", "False") != nil {
		return true
	}
	notReadySince, err := time.Parse(time.RFC3339, condition(pod, "Ready", "False").GetText("lastTransitionTime"))
	return err == nil && now.Sub(notReadySince) > slowStart
}
