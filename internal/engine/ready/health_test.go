package ready

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/document/documenttest"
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

func TestStandardCheck(t *testing.T) {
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
		if got := (Rules{}).Required(parse(t, "apiVersion: apps/v1, "+text), Started); got.State != want {
			t.Errorf("%s: got %s, want %s", text, got.State, want)
		}
	}
}

func TestWhichBasisDecides(t *testing.T) {
	rules := mustParseRules(t, `
- {apiVersion: example.test/v1, kind: Oven, current: status.degrees >= 200}
- {apiVersion: cert-manager.io/v1, kind: Issuer, current: "true"}
- {apiVersion: batch/v1, kind: Job, current: "true"}`)
	const (
		notReady = "status: {conditions: [{type: Ready, status: 'False'}]}"
		deleted  = "metadata: {deletionTimestamp: '2030-01-01T00:00:00Z'}"
		job      = "apiVersion: batch/v1, kind: Job"
	)
	for _, c := range []struct {
		text             string
		goal             Goal
		required, judged string
	}{
		{"apiVersion: example.test/v2, kind: Oven, status: {degrees: 50}", Started, "progressing own-rule", "progressing own-rule"},
		{"apiVersion: example.test/v1, kind: Oven, status: {degrees: 250}, " + deleted, Started, "progressing own-rule", "progressing own-rule"},
		{"apiVersion: other.test/v1, kind: Oven, status: {degrees: 50}", Started, "ready standard", "ready guess"},
		{"apiVersion: cert-manager.io/v1, kind: Issuer, " + notReady, Started, "ready own-rule", "ready own-rule"},
		{"apiVersion: cert-manager.io/v1, kind: ClusterIssuer, " + notReady, Started, "progressing standard", "failed shipped-rule"},
		{"apiVersion: cert-manager.io/v1, kind: ClusterIssuer", Started, "ready standard", "progressing shipped-rule"},
		{"apiVersion: monitoring.coreos.com/v1, kind: Probe, " + deleted, Started, "progressing standard", "progressing shipped-rule"},
		{"apiVersion: example.test/v1, kind: Pot, " + notReady, Started, "progressing standard", "progressing standard"},
		{"apiVersion: example.test/v1, kind: Pot, status: {phase: Failed}", Started, "ready standard", "failed guess"},
		{"apiVersion: v1, kind: PersistentVolume, status: {phase: Failed}", Started, "ready standard", "ready standard"},
		{"apiVersion: apiregistration.k8s.io/v1, kind: APIService, status: {conditions: [{type: Available, status: 'False'}]}", Started, "ready standard", "progressing guess"},
		{job, JobsFinished, "ready own-rule", "ready own-rule"},
		{job, Finished, "progressing standard", "progressing standard"},
		{"apiVersion: example.test/v1, kind: Oven", Finished, "progressing own-rule", "progressing own-rule"},
		{"apiVersion: v1, kind: ConfigMap, " + deleted, Finished, "ready standard", "progressing standard"},
	} {
		o := parse(t, c.text)
		required, judged := rules.Required(o, c.goal), rules.Judge(o, c.goal)
		if got := fmt.Sprint(required.State, " ", required.By); got != c.required {
			t.Errorf("%s: a wait finds %s, want %s", c.text, got, c.required)
		}
		if got := fmt.Sprint(judged.State, " ", judged.By); got != c.judged {
			t.Errorf("%s: a report finds %s, want %s", c.text, got, c.judged)
		}
	}
}

// A file may hold anything under the keys that the checks read.
func TestAnyStatusGetsAVerdict(t *testing.T) {
	kinds := []object.Ref{{APIVersion: "v1", Kind: "Pod"}, {APIVersion: "apps/v1", Kind: "Deployment"}, {APIVersion: "example.test/v1", Kind: "Pot"}}
	for _, written := range readShippedFiles() {
		kinds = append(kinds, object.Ref{APIVersion: written.GetText("apiVersion"), Kind: written.GetText("kind")})
	}
	words := rapid.Map(rapid.SampledFrom(strings.Fields("Ready Accepted True False Failed Running 1")), document.NewString)
	keys := rapid.SampledFrom(strings.Fields("conditions parents listeners containerStatuses type status reason message phase observedGeneration"))
	var tree func(depth int) *rapid.Generator[*document.Node]
	tree = func(depth int) *rapid.Generator[*document.Node] {
		if depth == 0 {
			return rapid.OneOf(words, documenttest.Scalar())
		}
		inner := tree(depth - 1)
		maps := rapid.Custom(func(t *rapid.T) *document.Node {
			n := document.NewMap()
			for _, key := range rapid.SliceOfN(keys, 1, 4).Draw(t, "keys") {
				n = n.With(key, inner.Draw(t, key))
			}
			return n
		})
		lists := rapid.Map(rapid.SliceOfN(inner, 0, 3), func(items []*document.Node) *document.Node { return document.NewList(items...) })
		return rapid.OneOf(maps, lists, tree(0))
	}
	statuses := tree(4)
	documenttest.Check(t, func(t *rapid.T) {
		status, generation := statuses.Draw(t, "status"), documenttest.Scalar().Draw(t, "generation")
		for _, kind := range kinds {
			health := Rules{}.Judge(kind.Object().Set(status, "status").Set(generation, "metadata", "generation"), JobsFinished)
			isExplained := health.State == Ready || health.Message != ""
			if health.State == "" || !isExplained {
				t.Fatalf("%s with %s: %+v", kind.Kind, status, health)
			}
		}
	})
}

func TestPodWithFieldsOfTheWrongTypeIsUnknown(t *testing.T) {
	pod := parse(t, "apiVersion: v1, kind: Pod, status: {phase: Running, containerStatuses: [web]}")
	if got := (Rules{}).Judge(pod, Started); got.State != Unknown {
		t.Errorf("got %+v", got)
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
