package apply

import (
	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

var networkPolicies = object.GroupKind{Group: "networking.k8s.io", Kind: "NetworkPolicy"}

// reset is a field that a manifest leaves out, with the value that a new object would get.
type reset struct {
	keys  []string
	value *document.Node
}

// resetFor returns the field in which the server would keep what followed from the previous manifest, if there is one.
// A write has to spell it out, or the object is not what a new one would be.
func resetFor(previous, next object.Object) (reset, bool) {
	dropped := func(keys ...string) bool { return previous.Get(keys...) != nil && next.Get(keys...) == nil }
	switch {
	case object.Service.Is(next) && dropped("spec", "ipFamilyPolicy"):
		return familyPolicyOf(next)
	// The types are defaulted once. A stale Egress denies all egress, and a missing one makes the rules void.
	case networkPolicies.Is(next) && next.Get("spec", "policyTypes").IsZero() && hasEgress(previous) != hasEgress(next):
		types := []*document.Node{document.NewString("Ingress")}
		if hasEgress(next) {
			types = append(types, document.NewString("Egress"))
		}
		return reset{[]string{"spec", "policyTypes"}, document.NewList(types...)}, true
	// The rules that were aggregated would go on granting.
	case object.ClusterRole.Is(next) && dropped("aggregationRule") && next.Get("rules").IsZero():
		return reset{[]string{"rules"}, document.NewList()}, true
	}
	return reset{}, false
}

func hasEgress(policy object.Object) bool { return !policy.Get("spec", "egress").IsZero() }

// familyPolicyOf follows https://kubernetes.io/docs/concepts/services-networking/dual-stack/#services.
func familyPolicyOf(service object.Object) (reset, bool) {
	spec, policy := service.Get("spec"), "SingleStack"
	if spec.GetText("clusterIP") == "None" && spec.Get("selector").IsZero() {
		policy = "RequireDualStack"
	}
	return reset{[]string{"spec", "ipFamilyPolicy"}, document.NewString(policy)}, spec.GetText("type") != "ExternalName"
}
