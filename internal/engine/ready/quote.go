package ready

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/engine/logs"
	"hull.dev/hull/internal/kube"
)

// A termination message and the output of a probe's command are a program's own words. Like its log, they may hold any secret
// of its pod. Unlike a log, they are part of a reason, and so also go into events and a HullRelease's status.

// quoter returns what a container that started at some time has written, in a form that is safe to show. That may be "".
type quoter func(started, text string) string

func quoteNothing(_, _ string) string { return "" }

// quoterFor masks the pod's own Secrets, and leaves a text out if it cannot. The release's secrets are the caller's to mask.
func quoterFor(ctx context.Context, client *kube.Client, pod object.Object) quoter {
	return func(started, text string) string {
		if text == "" {
			return ""
		}
		masked, _ := logs.Reader{Client: client, Masker: &mask.Masker{}}.Mask(ctx, pod, started, text)
		return strings.TrimSpace(masked)
	}
}

// describeExit says how a container has ended.
//
// Under FallbackToLogsOnError the kubelet copies the end of the log into the message, so that is left out.
// A container that never started has written nothing, and its message is the runtime's:
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/kubelet/kuberuntime/kuberuntime_container.go#L599-L611
func describeExit(pod object.Object, container string, ended *document.Node, quote quoter) string {
	mayQuoteLog := slices.ContainsFunc(pod.Containers(), func(spec *document.Node) bool {
		return spec.GetText("name") == container && spec.GetText("terminationMessagePolicy") == "FallbackToLogsOnError"
	})
	why := ended.GetText("reason")
	switch {
	case why == "StartError" || why == "ContainerCannotRun":
		why = describe(ended)
	case !mayQuoteLog:
		why = join(": ", why, quote(ended.GetText("startedAt"), ended.GetText("message")))
	}
	return fmt.Sprintf("exit code %s (%s)", ended.GetText("exitCode"), why)
}

// describeEvent describes an event about a pod. That of a failed probe has the output of its command, if it runs one.
func describeEvent(pod object.Object, event *document.Node, quote quoter) string {
	if event.GetText("reason") != "Unhealthy" || !slices.ContainsFunc(pod.Containers(), hasExecProbe) {
		return describe(event)
	}
	_, container, _ := strings.Cut(strings.TrimSuffix(event.GetText("involvedObject", "fieldPath"), "}"), "{")
	var started string
	for _, status := range pod.ContainerStatuses() {
		// The event may be about the run before the present one.
		if status.GetText("name") == container && status.Get("lastState", "terminated") == nil {
			started = status.GetText("state", "running", "startedAt")
		}
	}
	whichProbe, output, _ := strings.Cut(event.GetText("message"), ":")
	return join(": ", "Unhealthy", whichProbe, quote(started, strings.TrimSpace(output)))
}

func hasExecProbe(container *document.Node) bool {
	probes := []string{"readinessProbe", "livenessProbe", "startupProbe"}
	return slices.ContainsFunc(probes, func(probe string) bool { return container.Get(probe, "exec") != nil })
}
