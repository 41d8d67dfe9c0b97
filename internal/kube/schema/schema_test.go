package schema

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"hull.dev/hull/internal/data/document"
)

const (
	podSpec   = "apps/v1 Deployment spec.template.spec"
	container = podSpec + ".containers.*"
	crdSchema = "apiextensions.k8s.io/v1 CustomResourceDefinition spec.versions.*.schema.openAPIV3Schema"
	gear      = "example.org/v1 Gear "
)

// find takes "apiVersion Kind path", where * is a list's item.
func find(t *testing.T, place string) *Type {
	words := strings.Fields(place)
	typ := Builtin(words[0], words[1])
	if words[1] == "Gear" {
		typ = FromCRD(readObjects(t, "gear.yaml")[0], "v1")
	}
	for step := range strings.SplitSeq(words[2], ".") {
		if step == "*" {
			typ = typ.Item()
		} else {
			typ = typ.Field(step)
		}
	}
	return typ
}

func describe(t *Type) string {
	words := []string{strings.Fields("any string integer number boolean int-or-string quantity bytes list struct map")[t.Kind()]}
	for word, holds := range map[string]bool{
		"atomic": t.Atomic(), "set": t.IsSet(), "nullable": t.Nullable(), "drops-zero": t.DropsZero(), "assigned": t.Assigned(),
		fmt.Sprint("keys", t.Keys()): t.Keys() != nil, "default=" + t.Default().String(): t.Default() != nil,
	} {
		if holds {
			words = append(words, word)
		}
	}
	slices.Sort(words[1:])
	return strings.Join(words, " ")
}

func TestTypes(t *testing.T) {
	for place, want := range map[string]string{
		"v1 Nothing spec.*.a":              "any",
		"v1 Service spec.misspelt":         "any",
		"v1 Service spec.ports":            "list drops-zero keys[port protocol]",
		"v1 Service spec.ports.*.protocol": `string default="TCP" drops-zero`,
		"v1 Service spec.ports.*.nodePort": "integer assigned drops-zero",
		"v1 Service spec.clusterIP":        "string assigned drops-zero",
		"v1 Service spec.selector":         "map atomic drops-zero",
		"v1 Service metadata.finalizers":   "list drops-zero set",
		"v1 Service metadata.labels.a":     "string",
		"v1 Secret data.a":                 "bytes",
		"v1 Pod spec.nodeName":             "string assigned drops-zero",
		podSpec + ".nodeName":              "string drops-zero",
		podSpec + ".hostPID":               "boolean drops-zero",
		podSpec + ".tolerations":           "list atomic drops-zero",
		podSpec + ".volumes.*.emptyDir":    "struct",
		"apps/v1 Deployment spec.selector": "struct atomic",
		"apps/v1 ControllerRevision data":  "map atomic drops-zero",

		container + ".resources.limits.cpu":                     "quantity",
		container + ".livenessProbe.httpGet.port":               "int-or-string drops-zero",
		container + ".securityContext.allowPrivilegeEscalation": "boolean",

		"v1 PersistentVolumeClaim spec.volumeName":                        "string assigned drops-zero",
		"apps/v1 StatefulSet spec.volumeClaimTemplates.*.spec.volumeName": "string drops-zero",
		"apiregistration.k8s.io/v1 APIService spec.caBundle":              "bytes assigned drops-zero",
		"apiregistration.k8s.io/v1 APIService spec.service.port":          "integer",

		crdSchema + ".properties.a.items.nullable":                             "boolean drops-zero",
		crdSchema + ".properties.a.additionalProperties.properties.b.required": "list atomic drops-zero",
		crdSchema + ".properties.a.items.minimum":                              "number",
		crdSchema + ".properties.a.default":                                    "any",
		crdSchema + ".properties.a.default.b":                                  "any nullable",

		gear + "metadata.finalizers":               "list drops-zero set",
		gear + "spec.teeth":                        "integer default=12",
		gear + "spec.oiled":                        "boolean",
		gear + "spec.note":                         "string nullable",
		gear + "spec.blob":                         "string",
		gear + "spec.size":                         "int-or-string",
		gear + "spec.ports":                        "list keys[port protocol]",
		gear + "spec.tags":                         "list set",
		gear + "spec.steps":                        "list atomic",
		gear + "spec.selector":                     "map atomic",
		gear + "spec.values":                       "map",
		gear + "spec.values.a.*.b":                 "any nullable",
		gear + "spec.template.spec":                "any nullable",
		gear + "spec.template.metadata.finalizers": "list drops-zero set",
	} {
		if got := describe(find(t, place)); got != want {
			t.Errorf("%s: got %q, want %q", place, got, want)
		}
	}
}

func TestListsWithOnlyAPatchStrategy(t *testing.T) {
	for extensions, want := range map[string]string{
		`"merge", "x-kubernetes-patch-merge-key": "name"`:                                     "list keys[name]",
		`"merge,retainKeys", "x-kubernetes-patch-merge-key": "name"`:                          "list keys[name]",
		`"merge", "x-kubernetes-patch-merge-key": "name", "x-kubernetes-list-type": "atomic"`: "list atomic",
		`"merge"`:      "list set",
		`"retainKeys"`: "list atomic",
	} {
		list := convert(mustParse(`{"type": "array", "x-kubernetes-patch-strategy": `+extensions+`}`), builtinDefinition)
		if got := describe(list); got != want {
			t.Errorf("%s: got %q, want %q", extensions, got, want)
		}
	}
}

func TestPrunes(t *testing.T) {
	for place, want := range map[string]bool{
		podSpec: true, gear + "spec": true,
		gear + "spec.values": false, gear + "spec.template": false, gear + "metadata.labels": false, "v1 Nothing spec": false,
	} {
		if got := find(t, place).Prunes("misspelt"); got != want {
			t.Errorf("%s: got %t", place, got)
		}
	}
}

// The defaults themselves are checked against the server. These look like defaults, and are not.
func TestIsDefault(t *testing.T) {
	const limit = "v1 LimitRange spec.limits.*"
	for _, test := range []struct {
		place, key, parent string
		want               bool
	}{
		{"v1 Nothing spec", "a", `{"a": null}`, false},
		{podSpec, "dnsPolicy", `{}`, false},
		{podSpec, "enableServiceLinks", `{"enableServiceLinks": true}`, false},
		{podSpec, "nodeName", `{"nodeName": "a"}`, false},
		{podSpec, "serviceAccountName", `{"serviceAccount": "a", "serviceAccountName": "a"}`, false},
		{podSpec, "automountServiceAccountToken", `{"automountServiceAccountToken": false}`, false},
		{container, "securityContext", `{"securityContext": {}}`, false},
		{container, "imagePullPolicy", `{"image": "a:1", "imagePullPolicy": "Always"}`, false},
		{container + ".resources", "requests", `{"limits": {"cpu": "1"}, "requests": {"cpu": "1"}}`, false},
		{"v1 Service metadata.labels", "a", `{"a": ""}`, false},
		{"v1 Namespace metadata", "labels", `{"labels": {"kubernetes.io/metadata.name": "a", "team": "b"}}`, false},
		{"v1 Pod spec", "tolerations", `{"tolerations": [{"operator": "Exists"}]}`, false},
		{"batch/v1 CronJob spec.jobTemplate.spec", "backoffLimit", `{"backoffLimit": 6}`, false},
		{"batch/v1 Job spec", "selector", `{"manualSelector": true, "selector": {"matchLabels": {"a": "b"}}}`, false},
		{"networking.k8s.io/v1 NetworkPolicy spec.ingress.*.from.*", "namespaceSelector", `{"namespaceSelector": {}}`, false},
		{limit, "default", `{"type": "Container", "max": {"cpu": "1", "memory": "1Gi"}, "default": {"memory": "1Gi"}}`, true},
		{limit, "defaultRequest", `{"type": "Container", "default": {"cpu": "2"}, "min": {"cpu": "1"}, "defaultRequest": {"cpu": "1"}}`, false},
		{gear + "spec", "oiled", `{"oiled": false}`, false},
		{gear + "spec", "note", `{"note": null}`, false},
		{gear + "spec", "brake", `{"brake": {"force": 1}}`, false},
		{gear + "spec", "motor", `{"motor": {"speed": "slow"}}`, false},
	} {
		if got := find(t, test.place).IsDefault(test.key, mustParse(test.parent)); got != test.want {
			t.Errorf("%s: %s in %s: got %t", test.place, test.key, test.parent, got)
		}
	}
}

func TestRivals(t *testing.T) {
	for _, test := range []struct{ place, key, want string }{
		{"v1 Nothing spec", "a", ""},
		{container + ".livenessProbe", "httpGet", "exec grpc tcpSocket"},
		{container + ".livenessProbe", "periodSeconds", ""},
		{container + ".lifecycle.preStop", "sleep", "exec httpGet tcpSocket"},
		{container + ".env.*", "value", "valueFrom"},
		{container + ".env.*.valueFrom", "fieldRef", "configMapKeyRef fileKeyRef resourceFieldRef secretKeyRef"},
		{container + ".envFrom.*", "secretRef", "configMapRef"},
		{container + ".volumeMounts.*", "subPath", "subPathExpr"},
		{podSpec + ".volumes.*", "name", ""},
		{"v1 PersistentVolume spec", "claimRef", ""},
		{"policy/v1 PodDisruptionBudget spec", "minAvailable", "maxUnavailable"},
		{"admissionregistration.k8s.io/v1 MutatingWebhookConfiguration webhooks.*.clientConfig", "url", "service"},
		{"networking.k8s.io/v1 Ingress spec.defaultBackend", "service", "resource"},
		{"networking.k8s.io/v1 Ingress spec.defaultBackend.service.port", "name", "number"},
		{gear + "spec.source", "git", "oci path"},
		{gear + "spec.source", "ref", "path"},
		{gear + "spec.source", "path", "git oci ref"},
		{gear + "spec.shape", "radius", ""},
	} {
		if got := strings.Join(find(t, test.place).Rivals(test.key), " "); got != test.want {
			t.Errorf("%s: %s: got %q, want %q", test.place, test.key, got, test.want)
		}
	}
	volume := find(t, podSpec+".volumes.*")
	if got, want := len(volume.Rivals("emptyDir")), len(volume.fields)-2; got != want {
		t.Errorf("emptyDir has %d rivals, want all %d other sources", got, want)
	}
	if got := find(t, "v1 PersistentVolume spec").Rivals("csi"); !slices.Contains(got, "local") || slices.Contains(got, "nodeAffinity") {
		t.Errorf("csi has the rivals %v", got)
	}
}

func TestExcluded(t *testing.T) {
	const (
		metric   = "autoscaling/v2 HorizontalPodAutoscaler spec.metrics.*"
		balanced = "healthCheckNodePort loadBalancerClass loadBalancerSourceRanges"
	)
	for _, test := range []struct{ place, parent, want string }{
		{"v1 Nothing spec", `{"type": "Recreate"}`, ""},
		{"apps/v1 Deployment spec.strategy", `{"type": "Recreate"}`, "rollingUpdate"},
		{"apps/v1 Deployment spec.strategy", `{"type": "RollingUpdate"}`, ""},
		{"apps/v1 Deployment spec.strategy", `{}`, ""},
		{"apps/v1 StatefulSet spec.updateStrategy", `{"type": "OnDelete"}`, "rollingUpdate"},
		{podSpec + ".securityContext.seccompProfile", `{"type": "RuntimeDefault"}`, "localhostProfile"},
		{metric, `{"type": "Resource"}`, "containerResource external object pods"},
		{metric + ".resource.target", `{"type": "Utilization"}`, "averageValue value"},
		{"v1 Service spec", `{"type": "ClusterIP"}`, "allocateLoadBalancerNodePorts externalName externalTrafficPolicy " + balanced},
		{"v1 Service spec", `{"type": "ClusterIP", "externalIPs": ["192.0.2.1"]}`, "allocateLoadBalancerNodePorts externalName " + balanced},
		{"v1 Service spec", `{"type": "LoadBalancer", "sessionAffinity": "None"}`, "externalName sessionAffinityConfig"},
	} {
		if got := strings.Join(find(t, test.place).Excluded(mustParse(test.parent)), " "); got != test.want {
			t.Errorf("%s: %s: got %q, want %q", test.place, test.parent, got, test.want)
		}
	}
}

// A misspelt place or field in the table of defaults would silently never match.
func TestDefaultsNameRealFields(t *testing.T) {
	places := map[string][]*Type{}
	var visit func(*Type)
	visit = func(typ *Type) {
		if typ == nil || typ == untyped || typ.source.definition == propsDefinition {
			return
		}
		places[typ.path], places[typ.name] = append(places[typ.path], typ), append(places[typ.name], typ)
		typ.expanded.Do(typ.expand)
		visit(typ.element)
		for _, field := range typ.fields {
			visit(field)
		}
	}
	for _, root := range builtinKinds().roots {
		visit(root())
	}
	for place, fields := range serverDefaults() {
		for key := range fields {
			if !slices.ContainsFunc(places[place], func(typ *Type) bool { return typ.Field(key) != nil }) {
				t.Errorf("there is no %s in %s", key, place)
			}
		}
	}
}

func TestBuiltinKinds(t *testing.T) {
	apis := BuiltinAPIs()
	for api, want := range map[string]bool{
		"v1": true, "v1/Pod": true, "apps/v1": true, "apiregistration.k8s.io/v1/APIService": true,
		"resource.k8s.io/v1beta1": false, "policy/v1beta1": false,
	} {
		if slices.Contains(apis, api) != want {
			t.Errorf("%s served by default: want %t", api, want)
		}
	}
	if Builtin("resource.k8s.io/v1beta1", "DeviceClass") == nil {
		t.Error("a kind that is off by default has no type")
	}
	if !ClusterScoped("v1", "Namespace") || !ClusterScoped("rbac.authorization.k8s.io/v1beta1", "ClusterRole") ||
		ClusterScoped("v1", "Pod") || ClusterScoped("example.org/v1", "Namespace") {
		t.Error("wrong scope")
	}
}

func TestMissingSchemas(t *testing.T) {
	if _, err := FromOpenAPI([]byte("<html>")); err == nil {
		t.Error("HTML passed for OpenAPI")
	}
	if d, err := FromOpenAPI([]byte("{}")); err != nil || d.Type("v1", "Pod") != nil {
		t.Errorf("an empty document: %v", err)
	}
	if FromCRD(readObjects(t, "gear.yaml")[0], "v2") != nil {
		t.Error("a version that the CRD lacks has a type")
	}
}

func TestConcurrentWalksMeetTheSameTypes(t *testing.T) {
	root := newRoot("io.k8s.api.apps.v1.Deployment", builtinDefinition)
	found := make([]*Type, 8)
	var walks sync.WaitGroup
	for i := range found {
		walks.Go(func() { found[i] = root.Field("spec").Field("template").Field("spec").Field("volumes").Item() })
	}
	walks.Wait()
	if found[0] == nil || len(slices.Compact(found)) != 1 {
		t.Errorf("got %v", found)
	}
}

// BenchmarkFirstDeployment is what a command pays to reach a container's fields from a cold start.
func BenchmarkFirstDeployment(b *testing.B) {
	for b.Loop() {
		index := indexDefinitions()
		root := newRoot("io.k8s.api.apps.v1.Deployment", func(name string) *document.Node { return index[name]() })
		root.Field("spec").Field("template").Field("spec").Field("containers").Item().Field("ports").Item().Field("protocol")
	}
}
