package plan

import (
	"cmp"
	"maps"
	"slices"

	"hull.dev/hull/internal/data/object"
	"hull.dev/hull/internal/kube/schema"
)

// Stage is a place in the order of applying. What an object needs is in an earlier stage than the object.
type Stage int

// The stages, in order.
const (
	// Definitions are what other objects live in or are instances of.
	Definitions Stage = iota
	// Rules govern what is admitted later. ServiceAccounts are here, since Kubernetes deletes a token whose account does not exist yet.
	Rules
	// Configuration is what pods refer to.
	Configuration
	// Bindings tie earlier objects to later ones. A RoleBinding needs its role, since the server checks that it grants no more than
	// the caller has.
	Bindings
	// Workloads are also the built-in kinds that have no other stage.
	Workloads
	// Followers act on a workload, or send requests to it.
	Followers
	// CustomResources come after the workloads, so that they are deleted before the operator that must finalize them.
	CustomResources
	// Interceptors are webhooks, policies and aggregated APIs. They come last, since requests fail while their pods are not up.
	Interceptors
)

// StageOf returns the stage of an object.
func StageOf(ref object.Ref) Stage {
	if schema.Builtin(ref.APIVersion, ref.Kind) == nil {
		return CustomResources
	}
	switch ref.Kind {
	case "CustomResourceDefinition", "Namespace", "PriorityClass":
		return Definitions
	case "ServiceAccount", "Role", "ClusterRole", "LimitRange", "ResourceQuota", "NetworkPolicy", "PodDisruptionBudget",
		"RuntimeClass", "IngressClass", "StorageClass":
		return Rules
	case "ConfigMap", "Secret", "PersistentVolume":
		return Configuration
	// A pod gets environment variables only for the Services that exist when it starts.
	case "RoleBinding", "ClusterRoleBinding", "PersistentVolumeClaim", "Service":
		return Bindings
	case "HorizontalPodAutoscaler", "Ingress":
		return Followers
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService",
		"MutatingAdmissionPolicyBinding", "ValidatingAdmissionPolicyBinding":
		return Interceptors
	}
	return Workloads
}

// InInstallOrder returns the objects stage by stage, and within a stage as they are given.
func InInstallOrder(objects []object.Object) []object.Object {
	byStage := map[Stage][]object.Object{}
	for _, o := range objects {
		stage := StageOf(o.Ref())
		byStage[stage] = append(byStage[stage], o)
	}
	ordered := make([]object.Object, 0, len(objects))
	for _, stage := range slices.Sorted(maps.Keys(byStage)) {
		ordered = append(ordered, byStage[stage]...)
	}
	return ordered
}

// Stages groups the steps so that what an object needs comes before it. Steps
// of one stage can run at once, and deleting goes in the reverse order.
func (p Plan) Stages() []Plan {
	sorted := slices.SortedStableFunc(slices.Values(p), func(a, b *Step) int { return cmp.Compare(StageOf(a.Ref), StageOf(b.Ref)) })
	var stages []Plan
	for i, step := range sorted {
		if i == 0 || StageOf(step.Ref) != StageOf(sorted[i-1].Ref) {
			stages = append(stages, nil)
		}
		stages[len(stages)-1] = append(stages[len(stages)-1], step)
	}
	return stages
}

// MustOutlive reports whether the object may be deleted only once another is gone. A volume must outlive its PVC.
// And a custom resource with a finalizer needs its operator, of which any object in an earlier stage may be a part.
func (s *Step) MustOutlive(other *Step) bool {
	switch {
	case object.PersistentVolume.Is(s.Running):
		return boundTo(s.Running, other.Running)
	case StageOf(other.Ref) == CustomResources:
		return StageOf(s.Ref) < CustomResources && len(other.Running.Get("metadata", "finalizers").Elements()) > 0
	}
	return false
}
