package plan

import (
	"hull.dev/hull/internal/object"
	"hull.dev/hull/internal/schema"
)

// Stage is a place in the order of applying.
type Stage int

// The stages, in order.
const (
	// Definitions are what other objects live in or are instances of.
	Definitions Stage = iota
	// Configuration is what pods refer to, or what governs their admission.
	Configuration
	// Bindings need their role: the server checks that they grant no more than the caller has.
	Bindings
	Workloads
	// CustomResources are deleted before the operator that must finalize them.
	CustomResources
	// Interceptors come last, since requests fail while their pods are not up.
	Interceptors
)

// StageOf returns the stage of an object.
func StageOf(ref object.Ref) Stage {
	if schema.Builtin(ref.APIVersion, ref.Kind) == nil {
		return CustomResources
	}
	switch ref.Kind {
	case "CustomResourceDefinition", "Namespace":
		return Definitions
	case "ServiceAccount", "ConfigMap", "Secret", "Role", "ClusterRole", "LimitRange", "ResourceQuota", "NetworkPolicy",
		"PriorityClass", "RuntimeClass", "IngressClass", "StorageClass", "PersistentVolume":
		return Configuration
	// A pod gets variables only for the Services that exist when it starts.
	case "RoleBinding", "ClusterRoleBinding", "PersistentVolumeClaim", "Service":
		return Bindings
	case "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration", "APIService",
		"MutatingAdmissionPolicyBinding", "ValidatingAdmissionPolicyBinding":
		return Interceptors
	}
	return Workloads
}
