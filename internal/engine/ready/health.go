// Package ready waits for objects to come up or to go, and says why they do not.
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

// State is how far an object has come.
type State string

// The states, as reports spell them.
const (
	Ready       State = "ready"
	Progressing State = "progressing"
	Failed      State = "failed"
	Missing     State = "missing"
	Unknown     State = "unknown"
)

// Health is the verdict on one object.
type Health struct {
	object.Ref
	State   State  `json:"state"`
	Message string `json:"message,omitempty"`
}

func (h Health) String() string { return h.Ref.String() + ": " + document.Printable(h.Message) }

// Goal is what counts as done for the kinds that run to an end.
type Goal int

// The goals.
const (
	// Started lets Jobs run on.
	Started Goal = iota
	// JobsFinished waits for Jobs to complete.
	JobsFinished
	// Finished waits for Jobs and Pods to complete, and for nothing else but CRDs.
	Finished
)

// Judge gives the verdict of kstatus, but for the cases where that would wait
// for ever, or would call a running Job or a failed Pod ready.
func Judge(o object.Object, goal Goal) Health {
	verdict := func(state State, message string) Health { return Health{o.Ref(), state, message} }
	phase := o.GetText("status", "phase")
	switch {
	case object.Job.Is(o):
		if failed := condition(o, "Failed", "True"); failed != nil && goal != Started {
			return verdict(Failed, describe(failed))
		}
		if goal == Started || condition(o, "Complete", "True") != nil || goal != Finished && o.Get("spec", "suspend").IsTrue() {
			return verdict(Ready, "")
		}
		return verdict(Progressing, "has not finished")
	case object.Pod.Is(o) && phase == "Failed":
		return verdict(Failed, "has failed")
	case object.Pod.Is(o) && goal == Finished && phase != "Succeeded":
		return verdict(Progressing, "has not finished")
	case goal == Finished && !object.CRD.Is(o):
		return verdict(Ready, "")
	case o.Paused() && !o.Terminating():
		return verdict(judgePaused(o))
	case o.UpdatesOnDelete() && !o.Terminating():
		return verdict(judgeOnDelete(o))
	}

	fields, _ := o.Set(nil, "metadata", "managedFields").Native().(map[string]any)
	result, err := status.Compute(&unstructured.Unstructured{Object: fields})
	switch {
	case err != nil:
		// A status that does not follow the conventions says nothing either way.
		return verdict(Ready, "")
	case result.Status == status.CurrentStatus:
		return verdict(Ready, "")
	case result.Status == status.FailedStatus:
		return verdict(Failed, result.Message)
	}
	// kstatus says this of a rollout that is stuck on its new pods, too.
	return verdict(Progressing, cmp.Or(strings.Replace(result.Message, "Pending termination:", "old pods not yet replaced:", 1),
		"is not ready"))
}

// judgePaused goes by the pods, since a paused Deployment's conditions stand still.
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

func condition(o object.Object, kind, value string) *document.Node {
	for _, c := range o.Get("status", "conditions").Elements() {
		if c.GetText("type") == kind && c.GetText("status") == value {
			return c
		}
	}
	return nil
}

// describe reads a condition, an event or a container's state.
func describe(n *document.Node) string {
	return strings.Trim(n.GetText("reason")+": "+strings.TrimSpace(n.GetText("message")), ": ")
}
