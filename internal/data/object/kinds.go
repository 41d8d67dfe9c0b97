package object

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"hull.dev/hull/internal/data/document"
)

// GroupKind is a kind of object, whatever the version.
type GroupKind struct {
	Group, Kind string
}

// The kinds that hull treats specially.
var (
	Namespace             = GroupKind{"", "Namespace"}
	Secret                = GroupKind{"", "Secret"}
	ConfigMap             = GroupKind{"", "ConfigMap"}
	Pod                   = GroupKind{"", "Pod"}
	PersistentVolumeClaim = GroupKind{"", "PersistentVolumeClaim"}
	PersistentVolume      = GroupKind{"", "PersistentVolume"}
	Service               = GroupKind{"", "Service"}
	Deployment            = GroupKind{"apps", "Deployment"}
	StatefulSet           = GroupKind{"apps", "StatefulSet"}
	DaemonSet             = GroupKind{"apps", "DaemonSet"}
	Job                   = GroupKind{"batch", "Job"}
	ClusterRole           = GroupKind{"rbac.authorization.k8s.io", "ClusterRole"}
	CRD                   = GroupKind{"apiextensions.k8s.io", "CustomResourceDefinition"}
	Autoscaler            = GroupKind{"autoscaling", "HorizontalPodAutoscaler"}

	ArgoApplication   = GroupKind{"argoproj.io", "Application"}
	FluxKustomization = GroupKind{"kustomize.toolkit.fluxcd.io", "Kustomization"}
	FluxHelmRelease   = GroupKind{"helm.toolkit.fluxcd.io", "HelmRelease"}
)

// LastApplied is the annotation in which kubectl keeps a copy of what it applied.
const LastApplied = "kubectl.kubernetes.io/last-applied-configuration"

// Is reports whether the object is of the given kind.
func (k GroupKind) Is(o Object) bool { return o.Kind() == k.Kind && o.ID().GroupKind == k }

// Defines returns the kind that a CustomResourceDefinition introduces.
func Defines(crd Object) GroupKind {
	return GroupKind{crd.GetText("spec", "group"), crd.GetText("spec", "names", "kind")}
}

// RunsToEnd reports whether the object is a Job or a Pod: creating one anew runs its program again.
func (o Object) RunsToEnd() bool { return Job.Is(o) || Pod.Is(o) }

// Expires reports whether the object is a Job that Kubernetes deletes once it has finished.
func (o Object) Expires() bool {
	return Job.Is(o) && o.Get("spec", "ttlSecondsAfterFinished").Is(document.Number)
}

// PodSpec returns the spec of a Pod, or of the pods that a workload keeps running. It is nil for other objects.
func (o Object) PodSpec() *document.Node {
	if Pod.Is(o) {
		return o.Get("spec")
	}
	return o.Get("spec", "template", "spec")
}

// ContainerStatuses returns those of a Pod's init containers, and then of its ordinary ones.
func (o Object) ContainerStatuses() []*document.Node {
	return slices.Concat(o.Get("status", "initContainerStatuses").Elements(), o.Get("status", "containerStatuses").Elements())
}

// Containers returns the specs of a Pod's init containers, and then of its ordinary ones.
func (o Object) Containers() []*document.Node {
	return slices.Concat(o.Get("spec", "initContainers").Elements(), o.Get("spec", "containers").Elements())
}

// Paused reports whether the object is a Deployment whose rollouts are paused.
func (o Object) Paused() bool { return Deployment.Is(o) && o.Get("spec", "paused").IsTrue() }

// UpdatesOnDelete reports whether the object is a StatefulSet or a DaemonSet that replaces a pod only when someone deletes that.
func (o Object) UpdatesOnDelete() bool {
	isSet := StatefulSet.Is(o) || DaemonSet.Is(o)
	return isSet && o.GetText("spec", "updateStrategy", "type") == "OnDelete"
}

// RollsOutTo reports whether a StatefulSet's rollout reaches the pod of that name. One below its partition keeps its template.
func RollsOutTo(set Object, pod string) bool {
	ordinal, err := strconv.ParseInt(strings.TrimPrefix(pod, set.Name()+"-"), 10, 64)
	first := set.Number("spec", "ordinals", "start") + set.Number("spec", "updateStrategy", "rollingUpdate", "partition")
	return err == nil && ordinal >= first
}

// PVCsOf returns those of the PVCs that a StatefulSet's volumeClaimTemplates make.
func PVCsOf(set Object, pvcs []Object) []Object {
	return slices.DeleteFunc(slices.Clone(pvcs), func(pvc Object) bool { return !makesPVC(set, pvc) })
}

// makesPVC goes by the name, TEMPLATE-SET-ORDINAL, since by default a PVC has no reference to its StatefulSet:
// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/controller/statefulset/stateful_set_utils.go#L118-L121
func makesPVC(set, pvc Object) bool {
	if pvc.Namespace() != set.Namespace() {
		return false
	}
	return slices.ContainsFunc(set.Get("spec", "volumeClaimTemplates").Elements(), func(template *document.Node) bool {
		ordinal, named := strings.CutPrefix(pvc.Name(), template.GetText("metadata", "name")+"-"+set.Name()+"-")
		_, err := strconv.ParseUint(ordinal, 10, 32)
		return named && err == nil
	})
}

// KeepsAnyKey reports whether a part of a CRD's schema stores the keys that its properties do not name.
func KeepsAnyKey(schema *document.Node) bool {
	return schema.Get("x-kubernetes-preserve-unknown-fields").IsTrue() || schema.Get("additionalProperties") != nil
}

// OtherCluster returns the cluster that an Argo CD Application deploys to, or "" if that is the one that it is in.
func OtherCluster(app Object) string {
	destination := cmp.Or(app.GetText("spec", "destination", "server"), app.GetText("spec", "destination", "name"))
	if destination == "https://kubernetes.default.svc" || destination == "in-cluster" {
		return ""
	}
	return destination
}
