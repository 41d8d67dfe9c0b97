package ready

import (
	"strconv"
	"strings"
	"time"

	"hull.dev/hull/internal/data/object"
)

// slowStart is how long a pod of a set's current revision may be unready for no stated reason, as a database in recovery is.
const slowStart = 2 * time.Minute

// StuckPods returns the pods that hold up a StatefulSet for good: they are not
// ready, and run a template that the set has left. Kubernetes waits for them to
// get ready before it replaces them.
func StuckPods(set object.Object, pods []object.Object, now time.Time) []object.Object {
	if !set.Observed() || set.UpdatesOnDelete() {
		return nil
	}
	partition := set.Number("spec", "ordinals", "start") + set.Number("spec", "updateStrategy", "rollingUpdate", "partition")
	var stuck []object.Object
	for _, pod := range pods {
		revision := pod.Label("controller-revision-hash")
		ordinal, err := strconv.ParseInt(strings.TrimPrefix(pod.Name(), set.Name()+"-"), 10, 64)
		switch {
		case err != nil || ordinal < partition || !pod.OwnedBy(set):
		case pod.Terminating() || condition(pod, "Ready", "True") != nil:
		case revision == set.GetText("status", "updateRevision"):
		case revision != set.GetText("status", "currentRevision") || cannotStart(pod, now):
			stuck = append(stuck, pod)
		}
	}
	return stuck
}

func cannotStart(pod object.Object, now time.Time) bool {
	since, err := time.Parse(time.RFC3339, condition(pod, "Ready", "False").GetText("lastTransitionTime"))
	return containerTrouble(pod) != "" || condition(pod, "PodScheduled", "False") != nil || err == nil && now.Sub(since) > slowStart
}
