package ready

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// This file is the standard check, which knows Kubernetes' own kinds, and three conditions of any other.

// judgeStandard follows kstatus, except where that would wait for ever or report success too early.
// kstatus calls a running Job, a failed Pod and a StatefulSet with OnDelete ready, and may wait for ever for a paused Deployment:
// https://github.com/fluxcd/cli-utils/blob/v1.2.2/pkg/kstatus/status/core.go
func judgeStandard(o object.Object, goal Goal) (State, string) {
	isPod, phase := object.Pod.Is(o), o.GetText("status", "phase")
	mustFinish := isPod && goal == Finished
	switch {
	case object.Job.Is(o):
		return judgeJob(o, goal)
	case isPod && phase == "Failed":
		return Failed, "has failed"
	case mustFinish && phase != "Succeeded":
		return Progressing, "has not finished"
	case goal == Finished && !object.CRD.Is(o):
		return Ready, ""
	case o.Paused() && !o.Terminating():
		return judgePaused(o)
	case o.UpdatesOnDelete() && !o.Terminating():
		return judgeOnDelete(o)
	}
	return judgeWithKstatus(o)
}

func judgeJob(job object.Object, goal Goal) (State, string) {
	if goal == Started {
		return Ready, ""
	}
	if failed := condition(job, "Failed", "True"); failed != nil {
		return Failed, describe(failed)
	}
	// A suspended Job waits for someone to start it. Only a hook's has to run before the release can go on.
	isForLater := goal != Finished && job.Get("spec", "suspend").IsTrue()
	if isForLater || condition(job, "Complete", "True") != nil {
		return Ready, ""
	}
	return Progressing, "has not finished"
}

func judgeWithKstatus(o object.Object) (state State, message string) {
	// kstatus takes the types of some fields for granted, which holds for the API server's answers and not for a file.
	// See getCrashLoopingContainers in https://github.com/fluxcd/cli-utils/blob/v1.2.2/pkg/kstatus/status/core.go.
	defer func() {
		if recover() != nil {
			state, message = Unknown, "a field of its status has the wrong type"
		}
	}()
	fields, _ := o.Set(nil, "metadata", "managedFields").Native().(map[string]any)
	result, err := status.Compute(&unstructured.Unstructured{Object: fields})
	switch {
	case err != nil:
		// kstatus fails on a status that does not follow the conventions, such as an observedGeneration
		// that is a string. That says nothing either way, and waiting would not change it:
		// https://github.com/fluxcd/cli-utils/blob/v1.2.2/pkg/kstatus/status/generic.go#L82
		return Ready, ""
	case result.Status == status.CurrentStatus:
		return Ready, ""
	case result.Status == status.FailedStatus:
		return Failed, result.Message
	}
	// kstatus also says "Pending termination" of a rollout that is stuck on its new pods, which points at the wrong ones:
	// https://github.com/fluxcd/cli-utils/blob/v1.2.2/pkg/kstatus/status/core.go#L221
	message = strings.Replace(result.Message, "Pending termination:", "old pods not yet replaced:", 1)
	return Progressing, cmp.Or(message, "is not ready")
}

// judgePaused counts pods, since the controller does not update a paused Deployment's Progressing condition.
// Waiting for its rollout would never end: https://github.com/helm/helm/pull/6549
func judgePaused(o object.Object) (State, string) {
	wanted := o.Number("spec", "replicas")
	switch {
	case !o.Observed():
		return Progressing, "is paused, and its controller has not seen the change"
	case o.Number("status", "updatedReplicas") < max(wanted, o.Number("status", "replicas")):
		return Progressing, "is paused, and its pods do not run the newest template"
	case o.Number("status", "availableReplicas") < wanted:
		return Progressing, fmt.Sprintf("is paused; available: %d/%d", o.Number("status", "availableReplicas"), wanted)
	}
	return Ready, "is paused"
}

// judgeOnDelete asks for ready pods of any revision, since no rollout is going to replace them.
func judgeOnDelete(o object.Object) (State, string) {
	wanted, up := o.Number("spec", "replicas"), o.Number("status", "readyReplicas")
	if object.DaemonSet.Is(o) {
		wanted, up = o.Number("status", "desiredNumberScheduled"), o.Number("status", "numberReady")
	}
	switch {
	case !o.Observed():
		return Progressing, "its controller has not seen the change"
	case up < wanted:
		return Progressing, fmt.Sprintf("Ready: %d/%d", up, wanted)
	}
	return Ready, ""
}

// condition returns the status condition of that type if it has that value, and otherwise nil.
func condition(o object.Object, kind, value string) *document.Node {
	for _, c := range o.Get("status", "conditions").Elements() {
		if c.GetText("type") == kind && c.GetText("status") == value {
			return c
		}
	}
	return nil
}

// describe returns the reason and the message of a condition, an event or a container's state.
func describe(n *document.Node) string {
	return strings.Trim(n.GetText("reason")+": "+strings.TrimSpace(n.GetText("message")), ": ")
}
