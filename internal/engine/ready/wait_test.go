package ready

import (
	"fmt"
	"testing"
	"time"

	"hull.dev/hull/internal/data/object"
)

func TestWaitTakesNoOlderStateForSuccess(t *testing.T) {
	deployment := func(generation, available int) object.Object {
		return parse(t, fmt.Sprintf(`apiVersion: apps/v1, kind: Deployment, metadata: {name: web, uid: a, generation: %d}, spec: {replicas: 1},
			status: {observedGeneration: %[1]d, replicas: 1, updatedReplicas: 1, readyReplicas: %d, availableReplicas: %[2]d,
			conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]}`,
			generation, available))
	}
	written := deployment(2, 0)
	w := &waiter{pending: map[object.ID]*watched{written.ID(): {Object: written}}}
	if w.observe(t.Context(), deployment(1, 1)); len(w.pending) == 0 {
		t.Fatal("the generation before the write passed for ready")
	}
	if w.observe(t.Context(), deployment(2, 1)); len(w.pending) != 0 {
		t.Fatalf("still pending: %s", w.pending[written.ID()].health)
	}
}

func TestFailureIsFinal(t *testing.T) {
	job := parse(t, "apiVersion: batch/v1, kind: Job, metadata: {name: a}")
	stalled := parse(t, `apiVersion: apps/v1, kind: Deployment, metadata: {name: a},
		status: {conditions: [{type: Progressing, status: "False", lastUpdateTime: noon}]}`)
	oven := func(phase string) object.Object {
		return parse(t, "apiVersion: example.test/v1, kind: Oven, metadata: {name: a}, status: {phase: "+phase+"}")
	}
	failed, byRule := Health{State: Failed}, Health{State: Failed, By: OwnRule}
	for about, c := range map[string]struct {
		watched
		want bool
	}{
		"a Job at once":                       {watched{Object: job, health: failed}, true},
		"a Deployment only after some grace":  {watched{Object: stalled, health: failed, failedPolls: 1}, false},
		"a Deployment that stays failed":      {watched{Object: stalled, health: failed, failedPolls: 4}, true},
		"never a stall from before the write": {watched{Object: stalled, health: failed, failedPolls: 4, first: stalled}, false},
		"a rule's failure that is new":        {watched{Object: oven("Failed"), health: byRule, first: oven("Baking")}, true},
		"never a rule's failure from before":  {watched{Object: oven("Failed"), health: byRule, failedPolls: 4, first: oven("Failed")}, false},
	} {
		if got := c.failedForGood(); got != c.want {
			t.Errorf("%s: got %v", about, got)
		}
	}
}

func TestErrorCountsWhatItLeavesOut(t *testing.T) {
	pending := []Health{{Ref: object.Ref{Kind: "Pod", Name: "a"}, Message: "no image"}}
	err := &Error{Timeout: time.Minute, Progress: Progress{Done: 1, Total: 4, Pending: pending}}
	if want := "not ready after 1m0s:\n  Pod/a: no image\n  and 2 more"; err.Error() != want {
		t.Errorf("got %q, want %q", err, want)
	}
}
