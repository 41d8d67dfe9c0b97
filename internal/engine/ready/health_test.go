package ready

import (
	"testing"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

func parse(t *testing.T, text string) object.Object {
	t.Helper()
	documents, err := document.ParseYAML("test", []byte("{"+text+"}"), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return object.Object{Node: documents[0]}
}

func TestJudge(t *testing.T) {
	const paused, onDelete = "kind: Deployment, spec: {paused: true, replicas: 2}", "spec: {replicas: 2, updateStrategy: {type: OnDelete}}"
	for text, want := range map[string]State{
		paused + ", status: {replicas: 2, updatedReplicas: 2, availableReplicas: 2}":             Ready,
		paused + ", status: {replicas: 2, availableReplicas: 2}":                                 Progressing,
		paused + ", status: {replicas: 2, updatedReplicas: 2}":                                   Progressing,
		"kind: StatefulSet, " + onDelete + ", status: {readyReplicas: 2}":                        Ready,
		"kind: StatefulSet, " + onDelete + ", status: {readyReplicas: 1}":                        Progressing,
		"kind: DaemonSet, " + onDelete + ", status: {desiredNumberScheduled: 1, numberReady: 1}": Ready,
		"kind: DaemonSet, " + onDelete + ", metadata: {generation: 2}, status: {numberReady: 0}": Progressing,
	} {
		if got := Judge(parse(t, "apiVersion: apps/v1, "+text), Started); got.State != want {
			t.Errorf("%s: got %s, want %s", text, got.State, want)
		}
	}
}

func TestStuckPods(t *testing.T) {
	const up, crashing = "conditions: [{type: Ready, status: 'True'}]", "containerStatuses: [{state: {waiting: {reason: CrashLoopBackOff}}}]"
	for _, c := range []struct {
		name, strategy, revision, status string
		stuck                            bool
	}{
		{"on an abandoned revision", "", "abandoned", "", true},
		{"ready there", "", "abandoned", up, false},
		{"on the new revision", "", "new", crashing, false},
		{"starting on the old revision", "", "old", "", false},
		{"crashing on the old revision", "", "old", crashing, true},
		{"below the partition", "rollingUpdate: {partition: 1}", "abandoned", "", false},
		{"left to its owner", "type: OnDelete", "abandoned", "", false},
	} {
		set := parse(t, "apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {updateStrategy: {"+c.strategy+"}}, "+
			"status: {currentRevision: old, updateRevision: new}")
		pod := parse(t, "metadata: {name: db-0, labels: {controller-revision-hash: "+c.revision+"}, "+
			"ownerReferences: [{kind: StatefulSet, name: db}]}, status: {"+c.status+"}")
		if got := len(StuckPods(set, []object.Object{pod}, time.Now())) > 0; got != c.stuck {
			t.Errorf("%s: stuck is %v", c.name, got)
		}
	}
}
