package pods

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/mask"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/release"
)

func parse(t *testing.T, format string, args ...any) object.Object {
	t.Helper()
	documents, err := document.ParseYAML("test", fmt.Appendf(nil, format, args...), document.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return object.Object{Node: documents[0]}
}

// at returns a time, by its second.
func at(second int) time.Time { return time.Date(2026, 1, 1, 0, 0, second, 0, time.UTC) }

// wrote returns an entry of managedFields.
func wrote(manager string, second int, fields string) string {
	return fmt.Sprintf("{manager: %s, operation: Update, time: %q, fieldsV1: {%s}}", manager, at(second).Format(time.RFC3339), fields)
}

// configMap returns the ConfigMap settings, at resourceVersion 100.
func configMap(t *testing.T, content string, entries ...string) object.Object {
	const format = `{apiVersion: v1, kind: ConfigMap, %s,
  metadata: {name: settings, namespace: apps, resourceVersion: "100", managedFields: [%s]}}`
	return parse(t, format, content, strings.Join(entries, ", "))
}

// rawPod returns a pod of the Deployment web, whose container main has started in the second in which the pod was created.
func rawPod(t *testing.T, second, version int, spec string, entries ...string) object.Object {
	const format = `{apiVersion: v1, kind: Pod, spec: {%[3]s},
  metadata: {name: web-abc-x, namespace: apps, creationTimestamp: %[1]q, resourceVersion: "%[2]d", managedFields: [%[4]s],
    labels: {pod-template-hash: abc, file: A}, ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: web-abc, controller: true}]},
  status: {containerStatuses: [%[5]s], initContainerStatuses: [%[5]s], ephemeralContainerStatuses: [%[5]s]}}`
	when := at(second).Format(time.RFC3339)
	return parse(t, format, when, version, spec, strings.Join(entries, ", "), fmt.Sprintf("{name: main, state: {running: {startedAt: %q}}}", when))
}

func podWith(t *testing.T, second, version int, spec string, entries ...string) Pod {
	p, counts := Of(rawPod(t, second, version, spec, entries...))
	if !counts {
		t.Fatal("the pod does not count")
	}
	return p
}

// historyOf has a revision of each ConfigMap, at the seconds 10, 20 and so on. The last is deployed.
func historyOf(running object.Object, revisions ...object.Object) *History {
	h := &History{Tool: object.Hull, Running: object.Index([]object.Object{running}), Deployed: len(revisions)}
	for i, o := range revisions {
		h.Revisions = append(h.Revisions, release.Revision{Number: i + 1, Time: at(10 * (i + 1))})
		h.Add(i+1, []object.Object{o})
	}
	return h
}

func names(keys []Key) string {
	var all []string
	for _, key := range keys {
		all = append(all, key.Key)
	}
	return strings.Join(all, " ")
}

const (
	readsAll = "containers: [{name: main, envFrom: [{configMapRef: {name: settings}}]}]"
	readsA   = "containers: [{name: main, env: [{name: X, valueFrom: {configMapKeyRef: {name: settings, key: A}}}]}]"
	ownsA    = `"f:data": {"f:A": {}}`
	ownsAB   = `"f:data": {"f:A": {}, "f:B": {}}`
)

func TestWhatAContainerReads(t *testing.T) {
	before := configMap(t, "data: {A: old, B: old, GONE: old, SAME: x}, binaryData: {BIN: b2xk}")
	after := configMap(t, "data: {A: new, B: new, NEW: new, SAME: x}, binaryData: {BIN: bmV3}", wrote("hull", 20, ownsAB))
	other := configMap(t, "data: {B: x}").SetText("other", "metadata", "name")
	mounts := func(mount, source string) string {
		return fmt.Sprintf("volumes: [{name: v, %s}], containers: [{name: main, volumeMounts: [{name: v, %s}], %s}]", source, mount,
			`env: [{name: F, valueFrom: {fieldRef: {fieldPath: "metadata.labels['file']"}}}]`)
	}
	from := func(sources, rest string) string {
		return fmt.Sprintf("containers: [{name: main, envFrom: [%s], %s}]", sources, rest)
	}
	const settings, whole = "{configMapRef: {name: settings}}", "configMap: {name: settings}"
	const items = "configMap: {name: settings, items: [{key: B, path: conf/b}]}"
	for spec, want := range map[string]string{
		readsAll: "A B GONE NEW",
		readsA:   "A",
		strings.Replace(readsA, "key: A", "key: SAME", 1):                                         "",
		strings.Replace(readsA, "}}}]", "}}}, {name: X, value: later}]", 1):                       "",
		strings.Replace(readsA, "configMapKeyRef", "secretKeyRef", 1):                             "",
		strings.Replace(readsA, "containers", "initContainers", 1):                                "",
		strings.Replace(readsA, "containers: [{", "initContainers: [{restartPolicy: Always, ", 1): "A",
		from(settings, "env: [{name: A, value: x}]"):                                              "B GONE NEW",
		from("{prefix: P, configMapRef: {name: settings}}", "env: [{name: A}, {name: PB}]"):       "A GONE NEW",
		from(settings+", {configMapRef: {name: other}}", ""):                                      "A GONE NEW",
		from("{configMapRef: {name: other}}, "+settings, ""):                                      "A B GONE NEW",
		mounts("", whole):                                           "",
		mounts("subPath: A", whole):                                 "A",
		mounts("subPath: BIN", whole):                               "BIN",
		mounts(`subPathExpr: "$(F)"`, whole):                        "A",
		mounts(`subPathExpr: "$(G)"`, whole):                        "",
		mounts("subPath: B", items):                                 "",
		mounts("subPath: conf/b", items):                            "B",
		mounts("subPath: conf", items):                              "B",
		mounts("subPath: A", "projected: {sources: [{"+whole+"}]}"): "A",
	} {
		h := historyOf(after, before, after)
		h.Running[other.ID()] = other
		if got := names(h.stale(podWith(t, 15, 50, spec))); got != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}

func TestWhenAContainerHoldsAnOlderValue(t *testing.T) {
	const label = `"f:metadata": {"f:labels": {"f:team": {}}}`
	one, two := configMap(t, "data: {A: one, B: one}"), configMap(t, "data: {A: two, B: one}")
	running := func(data string, entries ...string) object.Object {
		return configMap(t, "data: {"+data+"}", entries...)
	}
	upgraded := historyOf(running("A: two, B: one", wrote("hull", 20, ownsAB)), one, two)
	edited := func(data, fields string) *History {
		return historyOf(running(data, wrote("hull", 10, ""), wrote("kubectl-edit", 20, fields)), one)
	}
	editedAtOnce := func(recordVersion string) *History {
		h := historyOf(running("A: x", wrote("hull", 10, ""), wrote("kubectl-edit", 10, ownsA)), one)
		h.Version = recordVersion
		return h
	}
	noted := func(h *History, failed int) *History {
		h.Overwrites = []release.Overwrite{{
			Ref: one.Ref(), Keys: []string{"A"}, Revision: 1, Failed: failed,
			Since: release.Moment{Time: at(13), Version: "70"}, Until: release.Moment{Time: at(17), Version: "90"},
		}}
		return h
	}
	putBack := noted(historyOf(running("A: one, B: one", wrote("hull", 17, ownsAB)), one), 0)
	upgradedAfter := func(edit object.Object) *History {
		h := noted(historyOf(running("A: two", wrote("hull", 20, ownsA)), one, two), 0)
		h.Overwrites[0].Digests = map[string]string{"A": digestOf(edit, "A")}
		return h
	}
	trimmed := historyOf(running("A: two, B: one", wrote("hull", 20, ownsAB)), one, two)
	trimmed.Revisions = trimmed.Revisions[1:]
	delete(trimmed.manifests, 1)
	undone := historyOf(running("A: one, B: one", wrote("hull", 10, ownsAB)), one, two)
	undone.Revisions[1].Undone, undone.Revisions[1].Time, undone.Deployed = true, at(13), 1

	for _, c := range []struct {
		about            string
		history          *History
		started, version int
		spec, want       string
	}{
		{"started before the upgrade", upgraded, 15, 150, readsA, "A"},
		{"started after it", upgraded, 21, 150, readsA, ""},
		{"started in its second, before it", upgraded, 20, 50, readsA, "A"},
		{"started in its second, and written since", upgraded, 20, 150, readsA, ""},
		{"started under a revision that is no longer on record", trimmed, 15, 50, readsA, ""},
		{"changed and changed back", historyOf(running("A: one", wrote("hull", 30, ownsA)), one, two, one), 15, 50, readsA, ""},
		{"started in between", historyOf(running("A: one", wrote("hull", 30, ownsA)), one, two, one), 25, 50, readsA, "A"},
		{"the client's clock is ahead", historyOf(running("A: two", wrote("hull", 12, ownsA)), one, two), 15, 150, readsA, ""},
		{"managedFields were wiped", historyOf(running("A: two"), one, two), 15, 50, readsA, "A"},
		{"an upgrade keeps an edit that it has read",
			historyOf(running("A: two", wrote("kubectl-edit", 13, ownsA), wrote("hull", 20, ownsA)), one, two), 15, 50, readsA, ""},

		{"started before an edit", edited("A: x, B: one", ownsA), 15, 50, readsA, "A"},
		{"started after it", edited("A: x, B: one", ownsA), 25, 150, readsA, ""},
		{"installed and edited in one second", editedAtOnce("90"), 10, 50, readsA, "A"},
		{"and written by the installer again", editedAtOnce("110"), 10, 50, readsA, ""},
		{"edited back", edited("A: one, B: one", ownsA), 15, 50, readsA, ""},
		{"the editor's time may be a label's", edited("A: x, B: one", ownsA+", "+label), 15, 50, readsA, ""},
		{"or that of a key which it does not read", edited("A: x, B: x", ownsAB), 15, 50, readsA, ""},
		{"it reads all that the editor has changed", edited("A: x, B: x", ownsAB), 15, 50, readsAll, "A B"},
		{"a key was removed at some time", edited("B: one", label), 15, 50, readsAll, ""},

		{"started before an edit that was put back", putBack, 12, 50, readsA, ""},
		{"started in the edit's second, before it", putBack, 13, 60, readsA, ""},
		{"started in the edit's second, after it", putBack, 13, 80, readsA, "A"},
		{"started while it stood", putBack, 15, 150, readsAll, "A"},
		{"started in the second of its end, before that", putBack, 17, 80, readsA, "A"},
		{"started in the second of its end, and written since", putBack, 17, 150, readsA, ""},
		{"a later value may be the edit's", noted(historyOf(running("A: two", wrote("hull", 20, ownsA)), one, two), 0), 15, 80, readsA, ""},
		{"its digest says that it is", upgradedAfter(two), 15, 80, readsA, ""},
		{"its digest says that it is not", upgradedAfter(running("A: x")), 15, 80, readsA, "A"},
		{"started during an upgrade that was undone", noted(undone, 2), 15, 150, readsA, "A"},
		{"started after the undo", undone, 18, 150, readsA, ""},
	} {
		if got := names(c.history.stale(podWith(t, c.started, c.version, c.spec))); got != c.want {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
}

func TestOlderRevisionsAreReadOnlyWhereTheyMayMatter(t *testing.T) {
	h := historyOf(configMap(t, "data: {A: two}", wrote("hull", 20, ownsA)), object.Object{}, object.Object{}, object.Object{})
	delete(h.manifests, 1)
	delete(h.manifests, 2)
	for started, want := range map[int][]int{15: {1}, 25: nil, 35: nil} {
		if got := h.Lacks([]Pod{podWith(t, started, 150, readsA)}); !slices.Equal(got, want) {
			t.Errorf("started at %d: got %v, want %v", started, got, want)
		}
	}
}

func TestOverwrites(t *testing.T) {
	state := configMap(t, "data: {A: one, B: one}")
	after := configMap(t, "data: {A: one, B: one}", wrote("hull", 30, ownsAB)).SetText("200", "metadata", "resourceVersion")
	edited := configMap(t, "data: {A: x, B: one}", wrote("helm", 10, `"f:stringData": {"f:A": {}}`), wrote("kubectl-edit", 20, ownsA))
	removed := configMap(t, "data: {B: one}", wrote("hull", 10, ""))
	for _, c := range []struct {
		about                     string
		before                    object.Object
		started, written, version int
		want                      bool
	}{
		{"started before the edit", edited, 15, 25, 150, false},
		{"started after it", edited, 25, 25, 150, true},
		{"last written before a removal", removed, 25, 25, 50, false},
		{"reported as started after it", removed, 25, 26, 150, true},
		{"written after it, for another reason", removed, 15, 26, 150, false},
	} {
		p := podWith(t, c.started, c.version, readsA, wrote("kubelet", c.written, ""))
		notes := Write{State: state, Before: c.before, After: after}.Overwrites(1, []Pod{p}, &mask.Masker{})
		stored := NotesIn(NotesObject(after, notes))
		if got := slices.ContainsFunc(stored, p.MayHold); got != c.want {
			t.Errorf("%s: got %v, want %v, from %s", c.about, got, c.want, encode(notes))
		}
	}

	var masker mask.Masker
	masker.LearnTexts("typed-password")
	for _, c := range []struct {
		about  string
		before object.Object
		want   int
	}{
		{"a plain value", edited, 1},
		{"a Secret's", edited.SetText("Secret", "kind"), 0},
		{"a secret in a ConfigMap", edited.SetText("typed-password", "data", "A"), 0},
	} {
		notes := Write{State: state, Before: c.before, After: after}.Overwrites(1, nil, &masker)
		if len(notes[0].Digests) != c.want {
			t.Errorf("%s: got the digests %v", c.about, notes[0].Digests)
		}
	}

	many := slices.Repeat([]release.Overwrite{{Ref: state.Ref()}}, 1000)
	many[999].Revision = 7
	if kept := Bounded(many); len(encode(kept)) > maxNotedBytes || kept[len(kept)-1].Revision != 7 {
		t.Errorf("of many notes, %d are kept, and must be few and the newest", len(kept))
	}
	if notes := NotesIn(state.SetText("[{", "metadata", "annotations", notesAnnotation)); notes != nil {
		t.Errorf("a broken annotation gives %v", notes)
	}
}

func TestEdits(t *testing.T) {
	image := func(list string) string { return fmt.Sprintf(`"f:%s": {'k:{"name":"main"}': {"f:image": {}}}`, list) }
	creator := wrote("kube-controller-manager", 1, `"f:spec": {"f:restartPolicy": {}, `+image(containers)+"}")
	by := func(manager, list string) string { return wrote(manager, 2, `"f:spec": {`+image(list)+"}") }
	const template = "{spec: {template: {spec: {containers: [{name: main, image: %s}]}}}}"
	workload, holder := parse(t, template, "current"), parse(t, template, "own")
	for _, c := range []struct {
		about, list, image, entry string
		images, ephemeral         int
	}{
		{"rewritten by a webhook", containers, "mirror", creator, 0, 0},
		{"injected", initContainers, "proxy", creator, 0, 0},
		{"set", containers, "other", by("kubectl-set", containers), 1, 0},
		{"set by a program", containers, "other", by("script", containers), 1, 0},
		{"set back", containers, "own", by("kubectl-set", containers), 0, 0},
		{"set to the workload's", containers, "current", by("kubectl-set", containers), 0, 0},
		{"injected, and set by hand", initContainers, "other", by("kubectl-set", initContainers), 1, 0},
		{"injected, and upgraded by its operator", initContainers, "other", by("operator", initContainers), 0, 0},
		{"ephemeral", ephemeralContainers, "shell", by("kubectl-debug", ephemeralContainers), 0, 1},
	} {
		p := podWith(t, 1, 1, fmt.Sprintf("%s: [{name: main, image: %s}]", c.list, c.image), c.entry)
		got := new(History).Check(p, workload, holder)
		if len(got.Images) != c.images || len(got.Ephemeral) != c.ephemeral {
			t.Errorf("%s: got %+v", c.about, got)
		}
	}
}

func TestWhichPodsCount(t *testing.T) {
	pod := rawPod(t, 1, 1, readsA)
	for want, o := range map[string]object.Object{
		"Deployment/web":     pod,
		"ReplicaSet/web-abc": pod.Set(nil, "metadata", "labels"),
	} {
		if p, _ := Of(o); p.Workload.String() != want {
			t.Errorf("got %s, want %s", p.Workload, want)
		}
	}
	for about, o := range map[string]object.Object{
		"with no owner": pod.Set(nil, "metadata", "ownerReferences"),
		"terminating":   pod.SetText("2026-01-01T00:00:00Z", "metadata", "deletionTimestamp"),
		"evicted":       pod.SetText("Failed", "status", "phase"),
	} {
		if _, counts := Of(o); counts {
			t.Errorf("a pod that is %s counts", about)
		}
	}
}

func TestIsBeingReplaced(t *testing.T) {
	const halfway = "status: {replicas: 3, updatedReplicas: 1}"
	for workload, want := range map[string]bool{
		"kind: Deployment, " + halfway:                                                           true,
		"kind: Deployment, spec: {paused: true}, " + halfway:                                     false,
		"kind: Deployment, status: {replicas: 3, updatedReplicas: 3}":                            false,
		"kind: DaemonSet, status: {currentNumberScheduled: 1}":                                   true,
		"kind: StatefulSet, " + halfway:                                                          true,
		"kind: StatefulSet, spec: {updateStrategy: {type: OnDelete}}, " + halfway:                false,
		"kind: StatefulSet, spec: {updateStrategy: {rollingUpdate: {partition: 2}}}, " + halfway: false,
	} {
		if got := isBeingReplaced(parse(t, "{apiVersion: apps/v1, metadata: {name: web}, %s}", workload), object.Object{}, "web-2"); got != want {
			t.Errorf("%s: got %v", workload, got)
		}
	}

	rolling := parse(t, "{apiVersion: apps/v1, kind: Deployment, spec: {template: {metadata: {labels: {v: new}}}}, %s}", halfway)
	for holder, want := range map[string]bool{
		"spec: {template: {metadata: {labels: {v: old, pod-template-hash: a}}}}":                          true,
		"spec: {template: {metadata: {labels: {v: new, pod-template-hash: b}}}}":                          false,
		"data: {spec: {template: {$patch: replace, metadata: {labels: {v: new}, creationTimestamp: ~}}}}": false,
	} {
		if got := isBeingReplaced(rolling, parse(t, "{%s}", holder), "web-2"); got != want {
			t.Errorf("%s: got %v", holder, got)
		}
	}
}
