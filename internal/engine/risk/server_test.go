package risk

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube"
	"hull.dev/hull/internal/kube/schema"
	"hull.dev/hull/internal/sandbox"
)

// In these tests the real API server says what is right.

func TestMain(m *testing.M) { os.Exit(sandbox.Main(m)) }

func connect(t *testing.T) (client *kube.Client, namespace string) {
	cluster := sandbox.Shared(t)
	client, err := kube.New(cluster.Config)
	if err != nil {
		t.Fatal(err)
	}
	return client, cluster.Namespace(t)
}

var (
	forReal = kube.WriteOptions{Manager: object.Hull}
	dryRun  = kube.WriteOptions{Manager: object.Hull, DryRun: true}
)

// edit is a text of a manifest, what replaces it, and the immutable field that this changes, if any.
type edit struct{ from, to, field string }

func TestImmutableFields(t *testing.T) {
	client, namespace := connect(t)
	const pods = "selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b, c: d}}, spec: {containers: [{name: a, image: a}]}}"
	const claim = "accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}"
	const volume = "capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], storageClassName: none, "
	inSpec := func(field, text string) edit { return edit{"spec: {", "spec: {" + text + ", ", field} }
	ofWorkloads := []edit{{"{a: b}", "{c: d}", "spec.selector"}, {"{a: b}", "{a: b, c: d}", "spec.selector"}, {"image: a", "image: b", ""}}
	ofBindings := []edit{{"name: a", "name: b", "roleRef"}, {"kind: ClusterRole,", "kind: ClusterRole, apiGroup: " + rbacGroup + ",", ""}}
	tried := map[object.GroupKind][]string{}

	for i, c := range []struct {
		what, body string
		edits      []edit
	}{
		{"apps/v1 Deployment", "spec: {replicas: 0, " + pods + "}", ofWorkloads},
		{"apps/v1 ReplicaSet", "spec: {replicas: 0, " + pods + "}", ofWorkloads},
		{"apps/v1 DaemonSet", "spec: {" + pods + "}", ofWorkloads},
		{"apps/v1 StatefulSet", "spec: {replicas: 0, serviceName: a, " + pods + ", volumeClaimTemplates: [{metadata: {name: v, labels: {e: f}}, spec: {" + claim + "}}]}", append([]edit{
			{"serviceName: a", "serviceName: b", "spec.serviceName"},
			inSpec("spec.podManagementPolicy", "podManagementPolicy: Parallel"), inSpec("", "podManagementPolicy: OrderedReady"),
			{"2Gi", "3Gi", "spec.volumeClaimTemplates"}, {"2Gi", "2048Mi", ""},
			{"labels: {e: f}", "labels: {}", "spec.volumeClaimTemplates"},
			{"labels: {e: f}", "labels: {e: f}, annotations: {}, creationTimestamp: null", ""},
			{"[{metadata: {name: v", "[{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: v", ""},
			{"accessModes", "volumeMode: Filesystem, accessModes", ""}, {"accessModes", "storageClassName: '', accessModes", "spec.volumeClaimTemplates"},
		}, ofWorkloads...)},
		{"batch/v1 Job", "spec: {parallelism: 0, completions: 1, template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}", []edit{
			{"image: a", "image: b", "spec.template"}, {"image: a", "image: a, env: []", ""}, inSpec("", "backoffLimit: 1"),
			inSpec("spec.completionMode", "completionMode: Indexed"),
			inSpec("spec.podFailurePolicy", "podFailurePolicy: {rules: [{action: FailJob, onExitCodes: {operator: In, values: [1]}}]}"),
		}},
		{"v1 Service", "spec: {ports: [{port: 80}]}", []edit{inSpec("spec.clusterIP", "clusterIP: None"), inSpec("", "clusterIP: ''"), inSpec("", "type: NodePort")}},
		{"v1 Service", "spec: {type: LoadBalancer, ports: [{port: 80}]}", []edit{inSpec("spec.loadBalancerClass", "loadBalancerClass: a.example/b")}},
		{"v1 Secret", "stringData: {a: b}", []edit{{"stringData", "type: a.example/b, stringData", "type"}, {"stringData", "type: Opaque, stringData", ""}, {"a: b", "a: c", ""}}},
		{"v1 Secret", "immutable: true, stringData: {a: b}", []edit{{"a: b", "a: c", "data"}, {"stringData: {a: b}", "data: {a: Yg==}", ""}}},
		{"v1 ConfigMap", "immutable: true, data: {a: b}", []edit{{"a: b", "a: b, c: d", "data"}, {"true", "false", "immutable"}}},
		{"v1 PersistentVolumeClaim", "spec: {storageClassName: a, " + claim + "}", []edit{
			{"Once", "Many", "spec.accessModes"}, {"Name: a", "Name: b", "spec.storageClassName"}, {"2Gi", "1Gi", "spec.resources.requests.storage"},
			inSpec("spec.volumeMode", "volumeMode: Block"), inSpec("spec.selector", "selector: {matchLabels: {a: b}}"),
			inSpec("spec.dataSource", "dataSource: {kind: PersistentVolumeClaim, name: b}"),
		}},
		{"v1 PersistentVolume", "spec: {" + volume + "csi: {driver: a, volumeHandle: a}}", []edit{
			{"Handle: a", "Handle: b", "spec.csi"}, inSpec("spec.volumeMode", "volumeMode: Block"), {"1Gi", "2Gi", ""},
		}},
		{"v1 PersistentVolume", "spec: {" + volume + "nfs: {server: a, path: /a}}", []edit{{"/a}", "/b}", "spec.nfs"}}},
		{"v1 PersistentVolume", "spec: {" + volume + "hostPath: {path: /a}}", []edit{{"/a}", "/b}", "spec.hostPath"}}},
		{"v1 PersistentVolume", "spec: {" + volume + "local: {path: /a}, nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}}", []edit{{"/a}", "/b}", "spec.local"}}},
		{"v1 ResourceQuota", "spec: {hard: {pods: 99}, scopes: [Terminating]}", []edit{{"Terminating", "BestEffort", "spec.scopes"}, {"99", "98", ""}}},
		{rbacGroup + "/v1 RoleBinding", "roleRef: {kind: ClusterRole, name: a}", ofBindings},
		{rbacGroup + "/v1 ClusterRoleBinding", "roleRef: {kind: ClusterRole, name: a}", ofBindings},
		{"storage.k8s.io/v1 StorageClass", "provisioner: a, parameters: {b: c}", []edit{
			{"provisioner: a", "provisioner: b", "provisioner"}, {"{b: c}", "{}", "parameters"},
			{"c}", "c}, reclaimPolicy: Retain", "reclaimPolicy"}, {"c}", "c}, reclaimPolicy: Delete", ""},
			{"c}", "c}, volumeBindingMode: WaitForFirstConsumer", "volumeBindingMode"},
		}},
		{"storage.k8s.io/v1 CSIDriver", "spec: {storageCapacity: false}", []edit{
			inSpec("spec.attachRequired", "attachRequired: false"), inSpec("spec.volumeLifecycleModes", "volumeLifecycleModes: [Ephemeral]"),
		}},
		{"scheduling.k8s.io/v1 PriorityClass", "value: 1", []edit{{"1", "2", "value"}, {"1", "1, preemptionPolicy: Never", "preemptionPolicy"}}},
		{"networking.k8s.io/v1 IngressClass", "spec: {controller: a.example/b}", []edit{{"/b", "/c", "spec.controller"}}},
		{"node.k8s.io/v1 RuntimeClass", "handler: a", []edit{{": a", ": b", "handler"}}},
		{"apiextensions.k8s.io/v1 CustomResourceDefinition", "spec: {group: example.com, scope: Namespaced, names: {kind: Fixed, plural: fixeds}, versions: [" + crdVersion("v1", true, freeForm) + "]}", []edit{
			{"Namespaced", "Cluster", "spec.scope"}, {"kind: Fixed", "kind: Other", "spec.names.kind"},
		}},
	} {
		parse := func(body string) object.Object {
			o := objectsIn(t, manifestOf(fmt.Sprintf("%s %s-%d", c.what, namespace, i), body))[0]
			if object.CRD.Is(o) {
				return o.SetText("fixeds.example.com", "metadata", "name")
			}
			if schema.ClusterScoped(o.APIVersion(), o.Kind()) {
				return o
			}
			return o.SetText(namespace, "metadata", "namespace")
		}
		old := parse(c.body)
		running, err := client.Apply(t.Context(), old, forReal)
		if err != nil {
			t.Fatal(err)
		}
		if object.CRD.Is(old) {
			awaitServed(t, client, kube.Resource{APIVersion: "example.com/v1", Kind: "Fixed", Plural: "fixeds"})
		}
		for _, e := range c.edits {
			new := parse(strings.Replace(c.body, e.from, e.to, 1))
			tried[old.ID().GroupKind] = append(tried[old.ID().GroupKind], e.field)
			if _, err := client.Apply(t.Context(), new, dryRun); apierrors.IsInvalid(err) != (e.field != "") {
				t.Errorf("%s with %q: the server answers %v", c.what, e.to, err)
			}
			for _, was := range []object.Object{old, running} {
				if got := strings.Join(changedImmutableFields(Change{Old: was, Recorded: old, New: new}, object.Object{}), " "); got != e.field {
					t.Errorf("%s with %q: got %q, want %q", c.what, e.to, got, e.field)
				}
			}
		}
	}
	for kind, fields := range immutable {
		if untried := without(fields, tried[kind]); len(untried) > 0 {
			t.Errorf("no case changes %v of a %s", untried, kind.Kind)
		}
	}
}

func await(t *testing.T, what string, try func() error) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		err := try()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
	}
}

func awaitServed(t *testing.T, client *kube.Client, resource kube.Resource) {
	await(t, resource.Plural, func() error {
		_, err := client.List(t.Context(), resource, kube.Query{})
		return err
	})
}

func TestImmutableByTheRuleOfACRD(t *testing.T) {
	crd := crdOf("example.com", crdVersion("v1", true, with("a: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}, b: {type: string}")))
	widget := func(spec string) list { return list{crd, manifestOf("example.com/v1 Widget w", "spec: {"+spec+"}")} }
	checkUpgrades(t, Replace, map[string]upgrade{
		"changes":   {widget("a: x"), widget("a: z"), list{"Widget/w changes the immutable field spec.a, so it cannot be updated in place."}},
		"is set":    {widget("b: x"), widget("a: x"), nil},
		"a sibling": {widget("a: x, b: x"), widget("a: x, b: z"), nil},
	})
}

// After the real update of each CRD, reading the object shows what was pruned, and creating a copy of it whether it is still valid.
func TestCRDData(t *testing.T) {
	client, namespace := connect(t)
	text, a := "{type: string}", with("a: {type: string}")
	listOf := func(items, more string) string { return with("l: {type: array, items: " + items + more + "}") }
	mapOf := func(values string) string { return "{type: object, additionalProperties: " + values + "}" }
	for i, c := range []struct{ old, new, spec, pruned, rejected string }{
		{with("a: {type: string}, b: {type: string}"), a, "{a: x, b: x}", "spec.b", ""},
		{with("a: {type: string}, b: {type: string}"), a, "{a: x}", "", ""},
		{listOf(a, ""), listOf(with(""), ""), "{l: [{a: x}, {a: z}]}", "spec.l[].a", ""},
		{mapOf(a), mapOf(with("")), "{k: {a: x}}", "spec.k.a", ""},
		{freeForm, a, "{a: x, b: {c: x}}", "spec.b", ""},
		{freeForm, "{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {b: " + a + "}}", "{b: {c: x}}", "spec.b.c", ""},
		{a, freeForm, "{a: x}", "", ""},
		{a, with("a: {type: integer}"), "{a: x}", "", "spec.a"},
		{a, with("a: {type: string, enum: [z]}"), "{a: x}", "", "spec.a"},
		{a, with("a: {x-kubernetes-int-or-string: true}"), "{a: x}", "", ""},
		{a, "{type: object, required: [b], properties: {a: " + text + ", b: " + text + "}}", "{a: x}", "", "spec.b"},
		{a, "{type: object, required: [b], properties: {a: " + text + ", b: {type: string, default: z}}}", "{a: x}", "", ""},
		{a, with("a: {type: string, x-kubernetes-validations: [{rule: self == 'z'}]}"), "{a: x}", "", "spec.a"},
		{a, with("a: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}"), "{a: x}", "", ""},
		{listOf(text, ""), listOf(text, ", x-kubernetes-list-type: set"), "{l: [x, x]}", "", "spec.l[]"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			client := client.WithEmptyDiscovery()
			apply := func(o object.Object) (answer object.Object) {
				await(t, o.Ref().String(), func() (err error) {
					answer, err = client.Apply(t.Context(), o, forReal)
					return err
				})
				return answer
			}
			group := fmt.Sprintf("case%d.example.com", i)
			crds := objectsIn(t, crdOf(group, crdVersion("v1", true, c.old)), crdOf(group, crdVersion("v1", true, c.new)))
			// The new schema also gets a default, by which to tell that the server uses it.
			version := versionOf(crds[1], "v1").WithAt([]string{"schema", "openAPIV3Schema", "properties", "new"}, objectsIn(t, "{type: boolean, default: true}")[0].Node)
			crds[1] = crds[1].Set(document.NewList(version), "spec", "versions")

			client.Expect(crds[:1])
			running := apply(crds[0])
			widget := objectsIn(t, manifestOf(group+"/v1 Widget w, namespace: "+namespace, "spec: "+c.spec))[0]
			var before object.Object
			await(t, "the object", func() (err error) {
				before, err = client.Create(t.Context(), widget, forReal)
				return err
			})
			report := Situation{Changes: []Change{{Old: running, New: crds[1]}}}.CRDData(func(_ object.Object, _ string, see func(object.Object)) error {
				see(before)
				return nil
			})
			var want list
			if c.pruned != "" {
				want = append(want, fmt.Sprintf("%s would prune %s from the Widget %s/w.", running.Ref(), c.pruned, namespace))
			}
			if c.rejected != "" {
				want = append(want, fmt.Sprintf("%s would reject %s in the Widget %s/w, so that a later write may be refused.", running.Ref(), c.rejected, namespace))
			}
			if got := messagesOf(report, CRDData); !slices.Equal(got, want) {
				t.Errorf("got  %q\nwant %q", got, want)
			}

			apply(crds[1])
			var after object.Object
			await(t, "the new schema", func() (err error) {
				if after, err = client.Get(t.Context(), widget.Ref()); after.Get("new") == nil {
					return fmt.Errorf("no default yet: %w", err)
				}
				return nil
			})
			if lost := !holds(after.Get("spec"), before.Get("spec")); lost != (c.pruned != "") {
				t.Errorf("the server has made %s of %s", after.Get("spec"), before.Get("spec"))
			}
			_, err := client.Create(t.Context(), widget.Set(after.Get("spec"), "spec").SetText("copy", "metadata", "name"), dryRun)
			if apierrors.IsInvalid(err) != (c.rejected != "") {
				t.Errorf("the server answers %v", err)
			}
		})
	}
}
