package ready

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

// Explain adds to a verdict what the object's pods, conditions or events say
// about it. What the caller may not read is left out.
func Explain(ctx context.Context, client *kube.Client, o object.Object, health Health) Health {
	health, _ = explain(ctx, client, o, health)
	return health
}

// explain also returns the containers whose logs may say more.
func explain(ctx context.Context, client *kube.Client, o object.Object, health Health) (Health, []Container) {
	var pods []object.Object
	// ReplicaFailure says why no pod could be created at all, as under an exhausted quota.
	why := describe(condition(o, "ReplicaFailure", "True"))
	if why == "" {
		pods = newestPodsFirst(ctx, client, o)
		why = podProblem(ctx, client, pods)
	}
	if why == "" {
		why = lastWarning(ctx, client, o)
	}
	if why != "" {
		health.Message += "; " + why
	}
	return health, suspects(o, pods)
}

// PodsOf returns the pods that have a workload's labels, or none if the caller may not list them.
func PodsOf(ctx context.Context, client *kube.Client, workload object.Object) []object.Object {
	var selector []string
	labels := cmp.Or(workload.Get("spec", "selector", "matchLabels"), workload.Get("spec", "template", "metadata", "labels"))
	for _, label := range labels.Entries() {
		selector = append(selector, label.Key+"="+label.Value.Text)
	}
	if selector == nil || workload.Get("spec", "template") == nil {
		return nil
	}
	pods, _ := client.List(ctx, kube.Pods, kube.Query{Namespace: workload.Namespace(), Labels: strings.Join(selector, ",")})
	return pods
}

// newestPodsFirst returns a Pod itself, or a workload's pods. The newest belongs to the current rollout.
func newestPodsFirst(ctx context.Context, client *kube.Client, o object.Object) []object.Object {
	if object.Pod.Is(o) {
		return []object.Object{o}
	}
	pods := PodsOf(ctx, client, o)
	slices.SortStableFunc(pods, func(a, b object.Object) int {
		return cmp.Compare(b.GetText("metadata", "creationTimestamp"), a.GetText("metadata", "creationTimestamp"))
	})
	return pods
}

// podProblem says what is wrong with the first of the pods that is not ready, or returns "".
func podProblem(ctx context.Context, client *kube.Client, pods []object.Object) string {
	i := slices.IndexFunc(pods, isNotReady)
	if i < 0 {
		return ""
	}
	pod := pods[i]
	why := cmp.Or(containerProblem(pod), describe(condition(pod, "PodScheduled", "False")))
	if why == "" {
		why = lastWarning(ctx, client, pod)
	}
	if why == "" {
		return ""
	}
	return fmt.Sprintf("pod %s: %s", pod.Name(), why)
}

// isNotReady reports whether a pod should be ready and is not.
func isNotReady(pod object.Object) bool {
	isOver := pod.Terminating() || pod.GetText("status", "phase") == "Succeeded"
	return !isOver && condition(pod, "Ready", "True") == nil
}

// containerProblem describes the first container that cannot start or has crashed, or returns "".
func containerProblem(pod object.Object) string {
	normalWaits := []string{"", "ContainerCreating", "PodInitializing"}
	for _, c := range containerStatuses(pod) {
		var causes []string
		if waiting := c.Get("state", "waiting"); !slices.Contains(normalWaits, waiting.GetText("reason")) {
			causes = append(causes, describe(waiting))
		}
		ended := cmp.Or(c.Get("state", "terminated"), c.Get("lastState", "terminated"))
		if !c.Get("ready").IsTrue() && !ended.Get("exitCode").IsZero() {
			causes = append(causes, describeExit(pod, c.GetText("name"), ended))
		}
		if causes != nil {
			return fmt.Sprintf("container %s: %s", c.GetText("name"), strings.Join(causes, ", after "))
		}
	}
	return ""
}

// describeExit says how a container has ended.
//
// Under FallbackToLogsOnError the kubelet copies the end of the log into the message. That is left out, since this text also goes
// into events, and is masked without the pod's own Secrets. A container that never started has no log, and its message is the runtime's:
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/kubelet/kuberuntime/kuberuntime_container.go#L599-L611
func describeExit(pod object.Object, container string, ended *document.Node) string {
	specs := slices.Concat(pod.Get("spec", "initContainers").Elements(), pod.Get("spec", "containers").Elements())
	mayQuoteLog := slices.ContainsFunc(specs, func(spec *document.Node) bool {
		return spec.GetText("name") == container && spec.GetText("terminationMessagePolicy") == "FallbackToLogsOnError"
	})
	neverStarted := slices.Contains([]string{"StartError", "ContainerCannotRun"}, ended.GetText("reason"))
	why := describe(ended)
	if mayQuoteLog && !neverStarted {
		why = ended.GetText("reason")
	}
	return fmt.Sprintf("exit code %s (%s)", ended.GetText("exitCode"), why)
}

// lastWarning returns the newest Warning event about an object, or "".
func lastWarning(ctx context.Context, client *kube.Client, o object.Object) string {
	if o.Namespace() == "" {
		return ""
	}
	events, _ := client.List(ctx, kube.Events, kube.Query{Namespace: o.Namespace(), Fields: "type=Warning,involvedObject.uid=" + o.UID()})
	if len(events) == 0 {
		return ""
	}
	when := func(e object.Object) string { return cmp.Or(e.GetText("lastTimestamp"), e.GetText("eventTime")) }
	return describe(slices.MaxFunc(events, func(a, b object.Object) int { return cmp.Compare(when(a), when(b)) }).Node)
}
