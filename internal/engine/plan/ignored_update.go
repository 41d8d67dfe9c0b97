package plan

import (
	"slices"

	"hull.dev/hull/internal/data/document"
	"hull.dev/hull/internal/data/object"
)

var signingRequests = object.GroupKind{Group: "certificates.k8s.io", Kind: "CertificateSigningRequest"}

// IgnoredUpdate returns a field that the step changes and whose change the server would ignore, or "".
//
// The server refuses a change to most immutable fields. For a few it answers
// with success and keeps the old value, so no dry run finds them.
func (s *Step) IgnoredUpdate() string {
	if s.Action != Update || s.Restores {
		return ""
	}
	switch {
	// An update that names no cluster IP gets the old one, even if that is None. See patchAllocatedValues in
	// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/core/service/storage/storage.go
	case object.Service.Is(s.Running):
		if s.endsHeadless() {
			return "spec.clusterIP"
		}
	// Only the finalize subresource changes these:
	// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/core/namespace/strategy.go#L91
	case object.Namespace.Is(s.Running):
		if s.changes("spec", "finalizers") && !slices.Equal(customFinalizers(s.Package), customFinalizers(s.Running)) {
			return "spec.finalizers"
		}
	// https://github.com/kubernetes/kubernetes/blob/v1.34.0/pkg/registry/certificates/certificates/strategy.go#L111
	case signingRequests.Is(s.Running):
		for _, key := range []string{"request", "signerName", "usages", "expirationSeconds"} {
			if s.changes("spec", key) {
				return "spec." + key
			}
		}
	}
	return ""
}

// changes reports whether the package gives a field a value that neither the state nor the running object has.
func (s *Step) changes(keys ...string) bool {
	wanted := s.Package.Get(keys...)
	return !document.Equal(wanted, s.State.Get(keys...)) && !document.Equal(wanted, s.Running.Get(keys...))
}

// endsHeadless reports whether the step is meant to give a headless Service a cluster IP.
func (s *Step) endsHeadless() bool {
	if isHeadless(s.Package) || s.Package.GetText("spec", "type") == "ExternalName" {
		return false
	}
	isNewWish := isHeadless(s.State) || s.Adopts
	return isHeadless(s.Running) && isNewWish
}

func isHeadless(service object.Object) bool {
	return service.GetText("spec", "clusterIP") == "None" || service.Get("spec", "clusterIPs").At(0).GetText() == "None"
}

// customFinalizers leaves out the finalizer that the server adds to every Namespace.
func customFinalizers(namespace object.Object) []string {
	var names []string
	for _, n := range namespace.Get("spec", "finalizers").Elements() {
		if n.Text != "kubernetes" {
			names = append(names, n.Text)
		}
	}
	slices.Sort(names)
	return names
}
