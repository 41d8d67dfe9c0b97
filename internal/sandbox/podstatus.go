package sandbox

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

func isBroken(c corev1.Container) bool { return strings.Contains(c.Image, "broken") }

// setStatus gives a Pod its final status. That depends on the Pod alone and never on the clock, so a second call
// changes nothing. It sets no IP, so the API server has no address to dial.
func setStatus(pod *corev1.Pod) {
	spec, status := &pod.Spec, &pod.Status
	initialized := !slices.ContainsFunc(spec.InitContainers, isBroken)
	healthy := initialized && !slices.ContainsFunc(spec.Containers, isBroken)
	// A Job's Pod ends at once, and so does any Pod that is being deleted.
	ends := spec.RestartPolicy != corev1.RestartPolicyAlways || pod.DeletionTimestamp != nil
	switch {
	case ends && healthy:
		status.Phase = corev1.PodSucceeded
	case ends:
		status.Phase = corev1.PodFailed
	case healthy:
		status.Phase = corev1.PodRunning
	default:
		status.Phase = corev1.PodPending
	}
	status.StartTime = &pod.CreationTimestamp

	status.InitContainerStatuses, status.ContainerStatuses = nil, nil
	blocked := false // A broken init container blocks all containers after it.
	for _, c := range spec.InitContainers {
		sidecar := c.RestartPolicy != nil
		completes := !sidecar && !isBroken(c)
		status.InitContainerStatuses = append(status.InitContainerStatuses, containerStatus(pod, c, blocked, ends || completes))
		blocked = blocked || isBroken(c)
	}
	for _, c := range spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(pod, c, blocked, ends))
	}

	ready := status.Phase == corev1.PodRunning
	whyNot := "ContainersNotReady"
	if ends {
		whyNot = "PodCompleted"
	}
	setCondition(pod, corev1.PodScheduled, true, "")
	setCondition(pod, corev1.PodInitialized, initialized, "ContainersNotInitialized")
	setCondition(pod, corev1.ContainersReady, ready, whyNot)
	setCondition(pod, corev1.PodReady, ready, whyNot)
}

func containerStatus(pod *corev1.Pod, c corev1.Container, blocked, ends bool) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: c.Name, Image: c.Image}
	state := &status.State
	at := pod.CreationTimestamp
	switch {
	case blocked:
		state.Waiting = &corev1.ContainerStateWaiting{Reason: "PodInitializing"}
	case ends && isBroken(c):
		state.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error", StartedAt: at, FinishedAt: at}
	case ends:
		state.Terminated = &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: at, FinishedAt: at}
	case isBroken(c):
		message := fmt.Sprintf("Back-off pulling image %q", c.Image)
		state.Waiting = &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff", Message: message}
	default:
		state.Running = &corev1.ContainerStateRunning{StartedAt: at}
		status.Ready = true
		status.Started = new(true)
	}
	return status
}

func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, isTrue bool, whyNot string) {
	condition := corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: pod.CreationTimestamp}
	if !isTrue {
		condition.Status = corev1.ConditionFalse
		condition.Reason = whyNot
	}
	conditions := &pod.Status.Conditions
	if i := slices.IndexFunc(*conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); i >= 0 {
		(*conditions)[i] = condition
	} else {
		*conditions = append(*conditions, condition)
	}
}
