package ready

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

// Explain adds to a verdict what the object's pods, conditions or events say
// about it. What the caller may not read is left out.
func Explain(ctx context.Context, client *kube.Client, o object.Object, health Health) Health {
	why := ""
	if failure := condition(o, "ReplicaFailure", "True"); failure != nil {
		why = describe(failure)
	}
	if why == "" {
		why = podTrouble(ctx, client, o)
	}
	if why == "" {
		why = lastWarning(ctx, client, o)
	}
	if why != "" {
		health.Message += "; " + why
	}
	return health
}

// PodsOf returns the pods that have a workload's labels, or none if the caller may not list them.
func PodsOf(ctx context.Context, client *kube.Client, workload object.Object) []object.Object {
	var selector []string
	for _, label := range cmp.Or(workload.Get("spec", "selector", "matchLabels"),
		workload.Get("spec", "template", "metadata", "labels")).Entries() {
		selector = append(selector, label.Key+"="+label.Value.Text)
	}
	if selector == nil || workload.Get("spec", "template") == nil {
		return nil
	}
	pods, _ := client.List(ctx, kube.Pods, kube.Query{Namespace: workload.Namespace(), Labels: strings.Join(selector, ",")})
	return pods
}

func podTrouble(ctx context.Context, client *kube.Client, o object.Object) string {
	pods := []object.Object{o}
	if !object.Pod.Is(o) {
		pods = PodsOf(ctx, client, o)
	}
	// The newest pod is of the rollout at hand.
	slices.SortStableFunc(pods, func(a, b object.Object) int {
		return cmp.Compare(b.GetText("metadata", "creationTimestamp"), a.GetText("metadata", "creationTimestamp"))
	})
	for _, pod := range pods {
		if pod.Terminating() || condition(pod, "Ready", "True") != nil || pod.GetText("status", "phase") == "Succeeded" {
			continue
		}
		if why := cmp.Or(containerTrouble(pod), describe(condition(pod, "PodScheduled", "False"))); why != "" {
			return fmt.Sprintf("pod %s: %s", pod.Name(), why)
		}
		if why := lastWarning(ctx, client, pod); why != "" {
			return fmt.Sprintf("pod %s: %s", pod.Name(), why)
		}
		return ""
	}
	return ""
}

func containerTrouble(pod object.Object) string {
	for _, c := range slices.Concat(pod.Get("status", "initContainerStatuses").Elements(), pod.Get("status", "containerStatuses").Elements()) {
		var causes []string
		if waiting := c.Get("state", "waiting"); !slices.Contains([]string{"", "ContainerCreating", "PodInitializing"},
			waiting.GetText("reason")) {
			causes = append(causes, describe(waiting))
		}
		ended := cmp.Or(c.Get("state", "terminated"), c.Get("lastState", "terminated"))
		if !c.Get("ready").IsTrue() && !ended.Get("exitCode").IsZero() {
			causes = append(causes, fmt.Sprintf("exit code %s (%s)", ended.GetText("exitCode"), describe(ended)))
		}
		if causes != nil {
			return fmt.Sprintf("container %s: %s", c.GetText("name"), strings.Join(causes, ", after "))
		}
	}
	return ""
}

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
