package apply

import (
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

// For a few fields, the server keeps the old value when a manifest leaves them out.
// The updated object then differs from a new one that is created from the same
// manifest. For those fields, a write spells out the value that a new object would get.

var networkPolicies = object.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}

// reset is such a field, with that value.
type reset struct {
	keys  []string
	value *document.Node
}

// resetFor returns the field that must be spelt out when next follows previous, if there is one.
func resetFor(previous, next object.Object) (r reset, needed bool) {
	if !previous.Exists() {
		return reset{}, false
	}
	dropped := func(keys ...string) bool { return previous.Get(keys...) != nil && next.Get(keys...) == nil }
	switch {
	// An update with no ipFamilyPolicy gets the old one:
	// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/core/service/storage/alloc.go#L135
	case object.Service.Is(next):
		hasFamilies := next.GetText("spec", "type") != "ExternalName"
		return reset{[]string{"spec", "ipFamilyPolicy"}, defaultFamilyPolicy(next)}, hasFamilies && dropped("spec", "ipFamilyPolicy")

	// policyTypes is defaulted only while it is empty. A stale Egress denies all egress, and without one the egress rules do nothing:
	// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/apis/networking/v1/defaults.go#L38
	case networkPolicies.Is(next):
		reliesOnDefault := next.Get("spec", "policyTypes").IsZero()
		return reset{[]string{"spec", "policyTypes"}, defaultPolicyTypes(next)}, reliesOnDefault && hasEgress(previous) != hasEgress(next)

	// The rules that the controller has aggregated would stay, and go on granting.
	case object.ClusterRole.Is(next):
		return reset{[]string{"rules"}, document.NewList()}, dropped("aggregationRule") && next.Get("rules").IsZero()
	}
	return reset{}, false
}

// defaultFamilyPolicy follows https://kubernetes.io/docs/concepts/services-networking/dual-stack/#services.
func defaultFamilyPolicy(service object.Object) *document.Node {
	if service.GetText("spec", "clusterIP") == "None" && service.Get("spec", "selector").IsZero() {
		return document.NewString("RequireDualStack")
	}
	return document.NewString("SingleStack")
}

func defaultPolicyTypes(policy object.Object) *document.Node {
	if hasEgress(policy) {
		return document.NewList(document.NewString("Ingress"), document.NewString("Egress"))
	}
	return document.NewList(document.NewString("Ingress"))
}

func hasEgress(policy object.Object) bool { return !policy.Get("spec", "egress").IsZero() }
