package plan

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

var signingRequests = object.GroupKind{Group: "certificates.k8s.io", Kind: "CertificateSigningRequest"}

// KeptInSilence returns a field that the step changes and that cannot change, or "". The server
// does not refuse such an update: it answers with success, and keeps the old value.
func (s *Step) KeptInSilence() string {
	if s.Action != Update || s.Restores {
		return ""
	}
	changes := func(keys ...string) bool {
		wanted := s.Package.Get(keys...)
		return !document.Equal(wanted, s.State.Get(keys...)) && !document.Equal(wanted, s.Running.Get(keys...))
	}
	switch {
	// An update with no address gets the old one: see patchAllocatedValues in
	// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/core/service/storage/storage.go.
	case object.Service.Is(s.Running):
		wantsAddress := !isHeadless(s.Package) && s.Package.GetText("spec", "type") != "ExternalName"
		if wantsAddress && isHeadless(s.Running) && (isHeadless(s.State) || s.Adopts) {
			return "spec.clusterIP"
		}
	// Only the finalize subresource changes these, and the server adds its own.
	case object.Namespace.Is(s.Running):
		if changes("spec", "finalizers") && !slices.Equal(finalizers(s.Package), finalizers(s.Running)) {
			return "spec.finalizers"
		}
	case signingRequests.Is(s.Running):
		for _, key := range []string{"request", "signerName", "usages", "expirationSeconds"} {
			if changes("spec", key) {
				return "spec." + key
			}
		}
	}
	return ""
}

func isHeadless(service object.Object) bool {
	return service.GetText("spec", "clusterIP") == "None" || service.Get("spec", "clusterIPs").At(0).GetText() == "None"
}

// finalizers leaves out the one that every Namespace has.
func finalizers(namespace object.Object) (names []string) {
	for _, n := range namespace.Get("spec", "finalizers").Elements() {
		if n.Text != "kubernetes" {
			names = append(names, n.Text)
		}
	}
	slices.Sort(names)
	return names
}
