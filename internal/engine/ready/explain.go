package ready

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
)

// Explain adds to a verdict what the object's pods, conditions or events say
// about it. What the caller may not read is left out.
func Explain(ctx context.Context, client *kube.Client, o object.Object, health Health) Health {
	return explain(ctx, client, o, health).health
}

// explanation is a verdict with its reason, and with the containers whose logs may say more.
type explanation struct {
	health        Health
	containers    []Container
	podsForbidden bool
}

func explain(ctx context.Context, client *kube.Client, o object.Object, health Health) explanation {
	var e explanation
	// ReplicaFailure says why no pod could be created at all, as under an exhausted quota.
	why := describe(condition(o, "ReplicaFailure", "True"))
	if why == "" {
		pods, err := newestPodsFirst(ctx, client, o)
		e.containers = suspects(o, pods)
		e.podsForbidden = apierrors.IsForbidden(err)
		why = podProblem(ctx, client, pods)
	}
	if why == "" && !object.Pod.Is(o) {
		why = describe(lastWarning(ctx, client, o))
	}
	e.health = health
	if !strings.Contains(health.Message, why) { // A Job's event repeats its condition.
		e.health.Message += "; " + why
	}
	return e
}

// PodsOf returns the pods that have a workload's labels.
func PodsOf(ctx context.Context, client *kube.Client, workload object.Object) ([]object.Object, error) {
	var selector []string
	labels := cmp.Or(workload.Get("spec", "selector", "matchLabels"), workload.Get("spec", "template", "metadata", "labels"))
	for _, label := range labels.Entries() {
		selector = append(selector, label.Key+"="+label.Value.Text)
	}
	if selector == nil || workload.Get("spec", "template") == nil {
		return nil, nil
	}
	return client.List(ctx, kube.Pods, kube.Query{Namespace: workload.Namespace(), Labels: strings.Join(selector, ",")})
}

// newestPodsFirst returns a Pod itself, or a workload's pods. The newest belongs to the current rollout.
func newestPodsFirst(ctx context.Context, client *kube.Client, o object.Object) ([]object.Object, error) {
	if object.Pod.Is(o) {
		return []object.Object{o}, nil
	}
	pods, err := PodsOf(ctx, client, o)
	slices.SortStableFunc(pods, func(a, b object.Object) int {
		return cmp.Compare(b.Created(), a.Created())
	})
	return pods, err
}

// podProblem says what is wrong with the first of the pods that is not ready, or returns "".
func podProblem(ctx context.Context, client *kube.Client, pods []object.Object) string {
	i := slices.IndexFunc(pods, isNotReady)
	if i < 0 {
		return ""
	}
	pod := pods[i]
	quote := quoterFor(ctx, client, pod)
	why := cmp.Or(containerProblem(pod, quote), describe(condition(pod, "PodScheduled", "False")))
	if why == "" {
		why = describeEvent(pod, lastWarning(ctx, client, pod), quote)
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
func containerProblem(pod object.Object, quote quoter) string {
	normalWaits := []string{"", "ContainerCreating", "PodInitializing"}
	for _, c := range pod.ContainerStatuses() {
		var causes []string
		if waiting := c.Get("state", "waiting"); !slices.Contains(normalWaits, waiting.GetText("reason")) {
			causes = append(causes, describe(waiting))
		}
		ended := cmp.Or(c.Get("state", "terminated"), c.Get("lastState", "terminated"))
		if !c.Get("ready").IsTrue() && !ended.Get("exitCode").IsZero() {
			causes = append(causes, describeExit(pod, c.GetText("name"), ended, quote))
		}
		if causes != nil {
			return fmt.Sprintf("container %s: %s", c.GetText("name"), strings.Join(causes, ", after "))
		}
	}
	return ""
}

// lastWarning returns the newest Warning event about an object, or nil.
func lastWarning(ctx context.Context, client *kube.Client, o object.Object) *document.Node {
	if o.Namespace() == "" {
		return nil
	}
	events, _ := client.List(ctx, kube.Events, kube.Query{Namespace: o.Namespace(), Fields: "type=Warning,involvedObject.uid=" + o.UID()})
	if len(events) == 0 {
		return nil
	}
	when := func(e object.Object) string { return cmp.Or(e.GetText("lastTimestamp"), e.GetText("eventTime")) }
	return slices.MaxFunc(events, func(a, b object.Object) int { return cmp.Compare(when(a), when(b)) }).Node
}
