package ready

import (
	"fmt"
	"strings"
	"testing"

	"hull.dev/hull/internal/data/object"
)

func TestSuspects(t *testing.T) {
	const (
		up        = `{name: main, ready: true, state: {running: {}}}`
		recovered = `{name: main, ready: true, state: {running: {}}, lastState: {terminated: {exitCode: 1}}}`
		slow      = `{name: main, state: {running: {}}}`
		exited    = `{name: main, state: {terminated: {exitCode: 1}}}`
		backOff   = `{name: main, state: {waiting: {}}, lastState: {terminated: {exitCode: 0}}}`
		restarted = `{name: main, state: {running: {}}, lastState: {terminated: {exitCode: 1}}}`
		noImage   = `{name: main, state: {waiting: {reason: ImagePullBackOff}}}`
		completed = `{name: main, state: {terminated: {exitCode: 0}}}`
		leaving   = `, deletionTimestamp: "2026-01-01T00:00:00Z"`
	)
	web := parse(t, `apiVersion: apps/v1, kind: Deployment, metadata: {name: web, uid: web}`)
	job := parse(t, `apiVersion: batch/v1, kind: Job, metadata: {name: job, uid: job}`)
	ofSet := func(name, set, statuses, metadata string) object.Object {
		return parse(t, fmt.Sprintf(`apiVersion: v1, kind: Pod, spec: {restartPolicy: Always}, status: {containerStatuses: [%s]},
			metadata: {name: %s, labels: {pod-template-hash: %s}, ownerReferences: [{kind: ReplicaSet, name: %s, uid: set}] %s}`,
			statuses, name, set[strings.LastIndex(set, "-")+1:], set, metadata))
	}
	ofJob := func(name, status, metadata string) object.Object {
		return parse(t, fmt.Sprintf(`apiVersion: v1, kind: Pod, spec: {restartPolicy: Never}, status: {%s},
			metadata: {name: %s, ownerReferences: [{kind: Job, name: job, uid: job}] %s}`, status, name, metadata))
	}
	main := func(status string) string { return "containerStatuses: [" + status + "]" }
	type pods = []object.Object
	for name, c := range map[string]struct {
		of   object.Object
		pods pods
		want string
	}{
		"all is well":              {web, pods{ofSet("a", "web-1", up, ""), ofSet("b", "web-1", recovered, "")}, ""},
		"it never started":         {web, pods{ofSet("a", "web-1", noImage, "")}, ""},
		"one pod stands for all":   {web, pods{ofSet("a", "web-1", exited, ""), ofSet("b", "web-1", exited, "")}, "a/main crashed"},
		"a server exits with 0":    {web, pods{ofSet("a", "web-1", backOff, "")}, "a/main crashed"},
		"it runs again":            {web, pods{ofSet("a", "web-1", restarted, "")}, "a/main crashed before"},
		"it is only slow":          {web, pods{ofSet("a", "web-1", slow, "")}, "a/main"},
		"a crash says more":        {web, pods{ofSet("a", "web-1", slow, ""), ofSet("b", "web-1", exited, "")}, "b/main crashed"},
		"the upgrade is the fix":   {web, pods{ofSet("a", "web-2", slow, ""), ofSet("b", "web-1", exited, "")}, "a/main"},
		"an undo deletes the pod":  {web, pods{ofSet("a", "web-2", exited, leaving), ofSet("b", "web-1", up, "")}, ""},
		"another has those labels": {web, pods{ofJob("a", main(exited), ""), ofSet("b", "web-api-1", exited, "")}, ""},
		"a Job's next try":         {job, pods{ofJob("b", main(noImage), ""), ofJob("a", main(exited), "")}, "a/main crashed"},
		"a Job that never ends":    {job, pods{ofJob("a", main(up), "")}, "a/main"},
		"a Job at its deadline":    {job, pods{ofJob("a", main(up), leaving)}, "a/main"},
		"a Job that has ended":     {job, pods{ofJob("a", main(completed), "")}, ""},
		"an init container":        {job, pods{ofJob("a", "initContainerStatuses: ["+exited+"]", "")}, "a/main crashed"},
	} {
		var got []string
		for _, found := range suspects(c.of, c.pods) {
			got = append(got, found.Pod.Name()+"/"+found.Name)
			if found.Crashed {
				got = append(got, "crashed")
			}
			if found.Previous {
				got = append(got, "before")
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func quoteAsMasked(_, text string) string { return "masked " + text }

func TestOutputOfAProbeIsMasked(t *testing.T) {
	event := parse(t, `reason: Unhealthy, message: "Readiness probe failed: a: b"`).Node
	for probe, want := range map[string]string{
		"exec":    "Unhealthy: Readiness probe failed: masked a: b",
		"httpGet": "Unhealthy: Readiness probe failed: a: b",
	} {
		pod := parse(t, "spec: {containers: [{name: main, readinessProbe: {"+probe+": {}}}]}")
		if got := describeEvent(pod, event, quoteAsMasked); got != want {
			t.Errorf("%s: got %q, want %q", probe, got, want)
		}
	}
}

func TestReasonQuotesNoLog(t *testing.T) {
	for _, c := range []struct{ policy, reason, want string }{
		{"File", "Error", "container main: exit code 1 (Error: masked words)"},
		{"FallbackToLogsOnError", "Error", "container main: exit code 1 (Error)"},
		{"FallbackToLogsOnError", "StartError", "container main: exit code 1 (StartError: words)"},
	} {
		pod := parse(t, fmt.Sprintf(`spec: {containers: [{name: main, terminationMessagePolicy: %s}]},
			status: {containerStatuses: [{name: main, state: {terminated: {exitCode: 1, reason: %s, message: words}}}]}`, c.policy, c.reason))
		if got := containerProblem(pod, quoteAsMasked); got != c.want {
			t.Errorf("%s, %s: got %q, want %q", c.policy, c.reason, got, c.want)
		}
	}
}
