package risk

import (
	"slices"
	"strings"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

const rbacGroup = "rbac.authorization.k8s.io"

var (
	cronJobs            = object.GroupKind{Group: "batch", Kind: "CronJob"}
	roles               = object.GroupKind{Group: rbacGroup, Kind: "Role"}
	roleBindings        = object.GroupKind{Group: rbacGroup, Kind: "RoleBinding"}
	clusterRoleBindings = object.GroupKind{Group: rbacGroup, Kind: "ClusterRoleBinding"}
)

// immutable has the fields of built-in kinds that no update may change. It leaves out those that some supported
// version of Kubernetes lets change. A test asks the real API server about each.
var immutable = map[object.GroupKind][]string{
	object.Deployment:                   {"spec.selector"},
	object.DaemonSet:                    {"spec.selector"},
	{Group: "apps", Kind: "ReplicaSet"}: {"spec.selector"},
	object.StatefulSet:                  {"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"},
	object.Job:                          {"spec.template", "spec.completionMode", "spec.podFailurePolicy"},
	object.Secret:                       {"type"},
	object.PersistentVolumeClaim: {
		"spec.accessModes", "spec.volumeMode", "spec.selector", "spec.dataSource",
	},
	object.PersistentVolume: {"spec.volumeMode", "spec.csi", "spec.nfs", "spec.hostPath", "spec.local"},
	object.CRD:              {"spec.scope", "spec.names.kind"},
	{Kind: "ResourceQuota"}: {"spec.scopes"},
	roleBindings:            {"roleRef"},
	clusterRoleBindings:     {"roleRef"},

	{Group: "storage.k8s.io", Kind: "StorageClass"}:     {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
	{Group: "storage.k8s.io", Kind: "CSIDriver"}:        {"spec.attachRequired", "spec.volumeLifecycleModes"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}: {"value", "preemptionPolicy"},
	{Group: "networking.k8s.io", Kind: "IngressClass"}:  {"spec.controller"},
	{Group: "node.k8s.io", Kind: "RuntimeClass"}:        {"handler"},
}

// immutableFields returns the fields that an update of the object may not change. crd is zero for a built-in kind.
func immutableFields(old, crd object.Object) []string {
	fields := slices.Clone(immutable[old.ID().GroupKind])
	switch {
	case crd.Exists():
		_, version := object.SplitAPIVersion(old.APIVersion())
		return frozenFields(schemaOf(crd, version), "")
	case object.Job.Is(old) && old.Get("spec", "suspend").IsTrue(): // Parts of its template may change until it starts.
		return without(fields, []string{"spec.template"})
	case object.Secret.Is(old), object.ConfigMap.Is(old):
		if old.Get("immutable").IsTrue() {
			return append(fields, "immutable", "data", "binaryData")
		}
	}
	return fields
}

// frozenFields returns the fields of a CRD's schema that have the usual rule for an immutable field.
func frozenFields(schema *document.Node, path string) []string {
	for _, rule := range textsAt(schema.Get("x-kubernetes-validations"), "rule") {
		if slices.Contains([]string{"self==oldSelf", "oldSelf==self"}, strings.Join(strings.Fields(rule), "")) {
			return []string{strings.TrimPrefix(path, ".")}
		}
	}
	var fields []string
	for _, f := range schema.Get("properties").Entries() {
		fields = append(fields, frozenFields(f.Value, path+"."+f.Key)...)
	}
	return fields
}
